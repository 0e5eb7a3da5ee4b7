// What the command line may know of the drivers.
export { discoverAgents, type DiscoveredAgent, type Login } from '../lib/agents/discover.ts';
