/**
 * The commands that only read, and `run`, each with its file in cli/commands. To load their modules one by one takes
 * several times as long as Node takes to start, so the build makes one CommonJS file of the program with each of these.
 */
export const BUNDLED_COMMANDS = new Map([
  ['run', 'run'],
  ['status', 'status'],
  ['events', 'events'],
  ['logs', 'logs'],
  ['diff', 'diff'],
  ['lessons', 'lessons'],
  ['export', 'export'],
  ['import', 'import'],
  ['completions', 'completions'],
  ['__complete', 'completions'],
  ['--help', 'completions'],
]);
