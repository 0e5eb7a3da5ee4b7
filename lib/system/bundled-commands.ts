/**
 * The commands that only read, each with its file in cli/commands. To load their sixty modules one by one takes three
 * times as long as Node takes to start, so the build makes one CommonJS file of the program with each of these.
 */
export const BUNDLED_COMMANDS = new Map([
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
