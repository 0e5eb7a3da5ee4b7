// Only lib/client/history/diffs.ts still imports this file and index-file.ts.
export { GIT_INDEX } from './workspace.ts';
