import { chooseTemporal } from '../../../workers/temporal/embedded-server.ts';
import { discoverAgents } from '../../agents/discover.ts';
import { refName, shortCommit } from '../../domain/ids.ts';
import type { Settings } from '../../domain/policy.ts';
import { FleetError, hintOf, messageOf } from '../../errors.ts';
import { findCheckout } from '../../root/root.ts';
import { externalEndpoint } from '../../root/supervisor-info.ts';
import { hasOverlays } from '../../sandbox/bwrap/overlays.ts';
import type { Sandbox } from '../../sandbox/sandbox.ts';
import { oneLine, plural } from '../../text/format.ts';
import { ensureTool, requireGit, type Tool } from '../../tools/ensure.ts';
import { findOnPath } from '../../tools/find.ts';
import { Checkout } from '../../vcs/checkout.ts';
import type { ClientContext } from '../context.ts';
import { readSettings } from '../input-files.ts';
import { requireBranchFolder } from '../prerequisites.ts';
import { Interrupted } from '../scratch-worker.ts';
import { duration } from '../text/units.ts';
import { checkLogin, checkProgram } from './agent-checks.ts';
import { checkRoot, checkServer, checkSupervisor } from './root-checks.ts';
import { checkSandbox, describeSandbox } from './sandbox-check.ts';
import { failureSummary, tryConfig, withTrial } from './try-commands.ts';

export type Check = { name: string; detail: string } & ({ ok: true } | { ok: false; fix: string });

/** What to do about a failed check, if its error does not say. */
const FIXES: Record<string, string> = {
  config: 'Correct fleet.yaml, then: fleet doctor',
  base: 'See what git makes of it: git status',
};

/** The checks made so far, in order. One that fails does not stop the others. */
class Checks {
  readonly all: Check[] = [];

  /** @returns What was found, for the checks that build on it. */
  async run<T>(name: string, find: () => Promise<T>, describe: (found: T) => string = String): Promise<T | undefined> {
    try {
      const found = await find();
      this.all.push({ name, ok: true, detail: describe(found) });
      return found;
    } catch (error) {
      const fix = hintOf(error) || FIXES[name] || 'Put that right, then: fleet doctor';
      this.all.push({ name, ok: false, detail: messageOf(error), fix });
      return undefined;
    }
  }
}

/** A check that depends on a failed one is left out, so that each fault is reported once. */
export async function runChecks(context: ClientContext, options: { gates?: boolean }): Promise<Check[]> {
  const checks = new Checks();
  const { progress } = context.callbacks;
  const tool = (name: Tool, describe?: (path: string) => Promise<string>): Promise<string | undefined> =>
    checks.run(name, () => ensureTool(name, { progress }).then(describe));

  const git = await checks.run('git', () => requireGit().then(async () => (await findOnPath('git', process.env))[0]));
  const jj = await tool('jj');
  const path = await checks.run('repository', () => Promise.resolve().then(findCheckout));
  const root = path && (await checks.run('root', () => checkRoot(context)));
  const forRoot = async (): Promise<string> => (await chooseTemporal(context.root, progress)).path;
  const hasServer = externalEndpoint() ?? (await tool('temporal', root ? forRoot : undefined));
  const settings = path ? await checks.run('config', () => readSettings(path), describeConfig) : undefined;
  const base =
    git && settings
      ? await checks.run(
          'base',
          async () => {
            const checkout = new Checkout(settings.checkout);
            await requireBranchFolder(checkout);
            return checkout.base(settings.config.base);
          },
          ({ ref, commit }) => `${refName(ref)} at ${shortCommit(commit)}`,
        )
      : undefined;

  const { kind = 'auto', image, engine } = settings?.config.sandbox ?? {};
  const sandbox =
    (kind !== 'auto' && kind !== 'bwrap') || process.platform !== 'linux' || (await tool('bwrap', describeBwrap))
      ? await checks.run(
          'sandbox',
          () =>
            checkSandbox(kind, { image, engine, userEnv: process.env, hidden: path ? [path, context.root.path] : [] }),
          () => describeSandbox(kind, image),
        )
      : undefined;

  if (settings) await checkAgents(context, checks, settings, sandbox);
  else await checks.run('agents', findAgents);
  const server = root && hasServer && (await checks.run('server', () => checkServer(context.root)));
  if (git && jj && server) await checks.run('supervisor', () => checkSupervisor(context.root));
  if (options.gates && settings && base && sandbox && jj) await checkCommands(context, checks, settings, base.commit);
  return checks.all;
}

async function describeBwrap(path: string): Promise<string> {
  return (await hasOverlays(path)) ? path : `${path}, which has no overlays, so dependencies are copied`;
}

function describeConfig({ config: { agents, review } }: Settings): string {
  return `${plural(Object.keys(agents).length, 'agent')}, ${plural(review.reviewers.length, 'reviewer')}, review.families ${review.families}`;
}

async function checkAgents(
  { root }: ClientContext,
  checks: Checks,
  settings: Settings,
  sandbox?: Sandbox,
): Promise<void> {
  for (const [name, agent] of Object.entries(settings.config.agents)) {
    const { driver } = agent;
    if (sandbox) await checks.run(`agent ${name}`, () => checkProgram({ root, settings, sandbox }, agent));
    if (driver !== 'command') await checks.run(`login ${name}`, () => checkLogin(driver, agent));
  }
}

/** With no config to name them, any agent with a login will do. */
async function findAgents(): Promise<string> {
  const found = await discoverAgents(process.env);
  const usable = found.flatMap(({ name, logins: [login] }) => (login ? `${name} (login from ${login.source})` : []));
  if (usable.length > 0) return usable.join(', ');
  const nearest = found.find(({ program }) => program) ?? found[0];
  const cause = nearest?.program
    ? 'No agent has a login.'
    : `None of ${new Intl.ListFormat('en-GB').format(found.map(({ driver }) => driver))} is on PATH.`;
  throw new FleetError(nearest?.problem ?? cause, nearest?.hint);
}

async function checkCommands(
  context: ClientContext,
  checks: Checks,
  { checkout, config }: Settings,
  commit: string,
): Promise<void> {
  const fix = 'Change it in fleet.yaml, or commit a repair. Then: fleet doctor --gates';
  try {
    const tried = await withTrial(context, { checkout, commit }, (tryCommand) => tryConfig(config, tryCommand));
    for (const { key: name, command, ms, failure } of tried) {
      checks.all.push(
        failure
          ? { name, ok: false, detail: failureSummary(failure), fix }
          : { name, ok: true, detail: `${oneLine(command, 100)} (${duration(ms)})` },
      );
    }
  } catch (error) {
    if (!(error instanceof FleetError) || error instanceof Interrupted) throw error;
    checks.all.push({ name: 'gates', ok: false, detail: error.message, fix: error.hint ?? fix });
  }
}
