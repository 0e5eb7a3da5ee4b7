// What the command line may know of the drivers.
export { discoverAgents, type DiscoveredAgent, type Login } from '../activities/drivers/discover.ts';
