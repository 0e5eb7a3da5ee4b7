// What the command line may know of the drivers.
export { discoverAgents, type DiscoveredAgent } from '../lib/agents/discover.ts';
