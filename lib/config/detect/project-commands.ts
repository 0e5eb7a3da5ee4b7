export const GATES = ['build', 'lint_fix', 'lint', 'test'] as const;

/**
 * The shell commands for one kind of project. `setup` and `relock` have the network. Gates have none and no terminal:
 * they get only what `setup` left in the checkout and the home folder.
 */
export interface ProjectCommands {
  kind: string;
  setup?: string;
  relock?: string;
  gates: Partial<Record<(typeof GATES)[number], string>>;
  /** Top-level build folders that are worth keeping between gate runs. */
  cache?: string[];
}

/** One command that runs those given, in order, and stops at the first that fails. */
export function chain(commands: (string | false | undefined)[]): string | undefined {
  return commands.filter(Boolean).join(' && ') || undefined;
}
