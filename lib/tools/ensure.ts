import { codeOf, FleetError, messageOf } from '../errors.ts';
import { run } from '../system/run.ts';
import { findTool } from './find.ts';
import { isAtLeast, PINS, type Tool } from './pins.ts';
import type { ProgressListener } from './source.ts';

export type { Tool };

export interface EnsureOptions {
  env?: NodeJS.ProcessEnv;
  progress?: ProgressListener;
}

const OLDEST_GIT = '2.38';

/** The absolute path of a suitable copy: from PATH, else from the user's cache, where it is installed if need be. */
export async function ensureTool(tool: Tool, options?: EnsureOptions): Promise<string> {
  return (await ensureTools([tool], options))[tool];
}

/** The same for several tools, by name. All are tried, so that one error can say everything that is missing. */
export async function ensureTools<T extends Tool>(
  tools: readonly T[],
  { env = process.env, progress = () => undefined }: EnsureOptions = {},
): Promise<Record<T, string>> {
  const found = await Promise.all(tools.map((tool) => findTool(tool, env)));
  const paths = {} as Record<T, string>;
  const failures = new Map<Tool, string>();
  for (const [index, tool] of tools.entries()) {
    try {
      // The installer is loaded late: nearly every run finds its tools, and should not pay for it.
      paths[tool] = found[index] ?? (await (await import('./install.ts')).install(tool, env, progress));
    } catch (error) {
      failures.set(tool, messageOf(error));
    }
  }
  if (failures.size > 0) throw cannotInstall(failures);
  return paths;
}

export async function requireGit(env: NodeJS.ProcessEnv = process.env): Promise<void> {
  const hint = 'Install a current git (https://git-scm.com/downloads), then check it with: git --version';
  const { stdout } = await run('git', ['--version'], { env }).catch((error: unknown) => {
    const cause = codeOf(error) === 'ENOENT' ? 'there is none on PATH' : `it does not run (${messageOf(error)})`;
    throw new FleetError(`Fleet needs git ${OLDEST_GIT} or newer, and ${cause}.`, hint);
  });
  const version = /\d+(\.\d+)+/.exec(stdout)?.[0];
  if (!isAtLeast(version, OLDEST_GIT)) {
    throw new FleetError(`Fleet needs git ${OLDEST_GIT} or newer, and this is ${stdout.trim()}.`, hint);
  }
}

function cannotInstall(failures: Map<Tool, string>): FleetError {
  const tools = [...failures.keys()];
  const list = (items: string[]): string => new Intl.ListFormat('en-GB').format(items);
  const causes = [...failures].map(([tool, cause]) => `  ${tool}: ${cause.replaceAll('\n', '\n    ')}`);
  const downloads = tools.filter((tool) => tool !== 'bwrap').map((tool) => PINS[tool].wanted);
  const hints = [
    downloads.length > 0 && `If you need a proxy, set HTTPS_PROXY. Or put ${list(downloads)} on PATH.`,
    failures.has('bwrap') && "Install your distribution's bubblewrap, for example: sudo apt install bubblewrap",
  ];
  return new FleetError(
    [
      `Fleet found no suitable ${list(tools)}, and could not install ${tools.length > 1 ? 'them' : 'it'}.`,
      ...causes,
    ].join('\n'),
    hints.filter(Boolean).join('\n'),
  );
}
