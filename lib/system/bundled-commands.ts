/**
 * Files in cli/commands, each with the commands that it serves. To load their modules one by one takes several times as
 * long as Node takes to start, so the build makes one CommonJS file of the program with each of these.
 */
export const BUNDLED_COMMANDS: Record<string, string[]> = {
  run: ['run'],
  epic: ['wait', 'approve', 'reject', 'amend', 'pause', 'resume', 'cancel', 'sync'],
  task: ['task', 'allow', 'deny'],
  check: ['check'],
  messages: ['inject', 'ask'],
  status: ['status'],
  events: ['events'],
  logs: ['logs'],
  diff: ['diff'],
  lessons: ['lessons'],
  export: ['export'],
  import: ['import'],
  gc: ['gc'],
  completions: ['completions', '__complete', '--help'],
};
