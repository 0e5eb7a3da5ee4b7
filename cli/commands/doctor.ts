import { FleetError } from '../../lib/errors.ts';
import { refName, shortCommit } from '../../lib/domain/ids.ts';
import type { Settings } from '../../lib/domain/policy.ts';
import { oneLine, plural } from '../../lib/text/format.ts';
import { Checkout } from '../../lib/vcs/checkout.ts';
import { findCheckout } from '../../lib/root/root.ts';
import { openSandbox } from '../../lib/sandbox/open.ts';
import type { Sandbox } from '../../lib/sandbox/sandbox.ts';
import { ensureTool, requireGit, type Tool } from '../../lib/tools/ensure.ts';
import { findOnPath } from '../../lib/tools/find.ts';
import { discoverAgents } from '../../workers/agents.ts';
import { checkLogin, checkProgram, checkServer } from '../../lib/client/doctor/agent-checks.ts';
import { externalEndpoint } from '../../workers/temporal/connection.ts';
import { Interrupted, withTrial } from '../../lib/client/doctor/try-commands.ts';
import type { Context } from '../context.ts';
import { readSettings } from '../../lib/client/input-files.ts';
import { inform } from '../output.ts';
import { Checks, describeChecks } from '../../lib/client/doctor/checks.ts';
import { ending } from '../render/init.ts';
import { proveConfig } from '../../lib/client/init/try-config.ts';
import { duration } from '../render/units.ts';

const AGAIN = 'Put that right, then: fleet doctor';

/** A check that depends on a failed one is left out, so that each fault is reported once. */
export async function doctor(context: Context, options: { gates?: boolean }): Promise<void> {
  const checks = new Checks();
  const tool = (name: Tool): Promise<string | undefined> =>
    checks.make(name, AGAIN, () => ensureTool(name, { progress: inform }));

  const git = await checks.make('git', AGAIN, () =>
    requireGit().then(async () => (await findOnPath('git', process.env))[0]),
  );
  const jj = await tool('jj');
  const hasServer = externalEndpoint() ?? (await tool('temporal'));
  const path = await checks.make('repository', AGAIN, () => Promise.resolve().then(findCheckout));
  const settings = path
    ? await checks.make('config', 'Correct fleet.yaml, then: fleet doctor', () => readSettings(path), describeConfig)
    : undefined;
  const base =
    git && settings
      ? await checks.make(
          'base',
          'See what git makes of it: git status',
          () => new Checkout(settings.checkout).base(settings.config.base),
          ({ ref, commit }) => `${refName(ref)} at ${shortCommit(commit)}`,
        )
      : undefined;

  const { kind = 'auto', image, engine } = settings?.config.sandbox ?? {};
  const sandbox =
    kind === 'none' || kind === 'container' || process.platform !== 'linux' || (await tool('bwrap'))
      ? await checks.make(
          'sandbox',
          AGAIN,
          () =>
            openSandbox(kind, { image, engine, userEnv: process.env, hidden: path ? [path, context.root.path] : [] }),
          () => (kind === 'none' ? 'none: agents and gates run with all your rights' : 'starts'),
        )
      : undefined;

  if (settings) await checkAgents(context, checks, settings, sandbox);
  else await checks.make('agents', AGAIN, findAgents);
  if (path && hasServer) await checks.make('server', AGAIN, () => checkServer(context.root));
  if (options.gates && settings && base && sandbox && jj) await checkCommands(context, checks, settings, base.commit);

  const ok = checks.all.every((check) => check.ok);
  context.report({ ok, checks: checks.all }, describeChecks);
  if (!ok) process.exitCode = 1;
}

function describeConfig({ config: { agents, review } }: Settings): string {
  return `${plural(Object.keys(agents).length, 'agent')}, ${plural(review.reviewers.length, 'reviewer')}, review.families ${review.families}`;
}

async function checkAgents({ root }: Context, checks: Checks, settings: Settings, sandbox?: Sandbox): Promise<void> {
  for (const [name, agent] of Object.entries(settings.config.agents)) {
    const { driver } = agent;
    if (sandbox) await checks.make(`agent ${name}`, AGAIN, () => checkProgram({ root, settings, sandbox }, agent));
    if (driver !== 'command') await checks.make(`login ${name}`, AGAIN, () => checkLogin(driver, agent));
  }
}

/** With no config to name them, any agent with a login will do. */
async function findAgents(): Promise<string> {
  const found = await discoverAgents(process.env);
  const usable = found.flatMap(({ driver, logins: [login] }) =>
    login ? `${driver} (login from ${login.source})` : [],
  );
  if (usable.length > 0) return usable.join(', ');
  const nearest = found.find(({ program }) => program) ?? found[0];
  const cause = nearest?.program ? 'No agent has a login.' : 'None of claude, codex, opencode and pi is on PATH.';
  throw new FleetError(nearest?.problem ?? cause, nearest?.hint);
}

async function checkCommands(
  { root }: Context,
  checks: Checks,
  { checkout, config }: Settings,
  commit: string,
): Promise<void> {
  const fix = 'Change it in fleet.yaml, or commit a repair. Then: fleet doctor --gates';
  try {
    const tried = await withTrial(root, { checkout, commit }, (tryCommand) => proveConfig(config, tryCommand));
    for (const { key: name, command, ms, failure } of tried) {
      checks.all.push(
        failure
          ? { name, ok: false, detail: ending(failure), fix }
          : { name, ok: true, detail: `${oneLine(command, 100)} (${duration(ms)})` },
      );
    }
  } catch (error) {
    if (!(error instanceof FleetError) || error instanceof Interrupted) throw error;
    checks.all.push({ name: 'gates', ok: false, detail: error.message, fix: error.hint ?? fix });
  }
}
