import { randomBytes } from 'node:crypto';
import { existsSync, realpathSync } from 'node:fs';
import { relative } from 'node:path';
import { LIMITS } from '../config/limits.ts';
import { epicNameFor, isEpicName } from '../config/names.ts';
import type { Plan } from '../config/plan.ts';
import { policyOf } from '../config/policy-of.ts';
import type { EpicStart } from '../domain/epic/state.ts';
import { epicBranch } from '../domain/ids.ts';
import type { Settings } from '../domain/policy.ts';
import { type Base, type EpicRecord, isClosed } from '../domain/records.ts';
import { FleetError } from '../errors.ts';
import { sha256 } from '../root/blobs.ts';
import type { Root } from '../root/root.ts';
import { storeChecks, storeSpecs } from '../root/specs.ts';
import { poll } from '../system/poll.ts';
import { oneLine } from '../text/format.ts';
import { Checkout } from '../vcs/checkout.ts';
import type { ClientContext } from './context.ts';
import { warningsAbout } from './dry-run.ts';
import { restartIfTerminated } from './epic-commands.ts';
import { checkProse, readSettings } from './input-files.ts';
import { readExpectedTimes } from './expected-times.ts';
import { findEpic } from './lookup.ts';
import { type PlanFileOptions, readPlan } from './plan-file.ts';
import { agentsOfEpic, checkPrerequisites, requireBranchFolder } from './prerequisites.ts';

export interface StartOptions extends PlanFileOptions {
  plan?: string;
  name?: string;
  /** Replaces the config's. */
  base?: string;
  maxWaves?: number;
  redBase?: boolean;
}

/** What the user asked for, after validation. A goal has no `tasks`: the architect makes them. */
export interface RunRequest extends Omit<Plan, 'tasks'>, Partial<Pick<Plan, 'tasks'>> {
  settings: Settings;
  base: Base;
}

/** A workflow closes a moment after its journal says so, and only then is its name free. */
const CLOSING_MS = 30_000;

export async function readRunRequest(
  context: ClientContext,
  goal: string | undefined,
  options: StartOptions,
): Promise<RunRequest> {
  const read = await readSettings();
  const settings = { ...read, config: { ...read.config, base: options.base ?? read.config.base } };
  const asked =
    options.plan === undefined
      ? { goal: checkProse(goal ?? '', 'goal', LIMITS.specBytes), name: epicNameFor(goal ?? '') }
      : await readPlan(context, options.plan, settings.config, options);
  if ('checks' in asked && asked.checks?.some(({ hidden }) => hidden))
    await requireUncommitted(settings, options.plan ?? '');
  const name = options.name ?? asked.name;
  if (!isEpicName(name))
    throw new FleetError(`"${name}" does not fit in a branch name.`, `Try: --name ${epicNameFor(name)}`);
  return { ...asked, name, settings, base: await new Checkout(settings.checkout).base(settings.config.base) };
}

/** Starts the epic, or attaches to the open one that was started from the same goal or plan. */
export async function startEpic(
  context: ClientContext,
  request: RunRequest,
  options: StartOptions,
): Promise<EpicRecord> {
  const { name, settings, tasks } = request;
  const { progress } = context.callbacks;
  await checkPrerequisites(settings, agentsOfEpic(settings, tasks), progress);
  const [client, start] = await Promise.all([context.client(), workflowInput(context.root, request, options)]);
  if (findEpic(context.journal, name)?.source === start.source && (await restartIfTerminated(context, name)))
    await client.command(await client.epic(name), { type: 'resume' });

  const epic = await poll(async () => {
    const known = findEpic(context.journal, name) && (await client.epic(name));
    if (known && !isClosed(known.state)) return known;
    await requireFreeBranch(settings, name);
    await client.connection.start({ ...start, expectedTimes: readExpectedTimes(context.journal) });
    const found = await client.epic(name);
    return found.instanceId !== known?.instanceId && found;
  }, CLOSING_MS);
  if (!epic)
    throw new FleetError(`An earlier epic named ${name} has not finished closing.`, 'Choose another name: add --name');

  if (epic.instanceId === start.instanceId)
    warningsAbout(tasks ?? []).forEach((warning) => progress(`warning: ${warning}`));
  else if (epic.source === start.source) progress(`${name} is open already, so this attaches to it.`);
  else {
    throw new FleetError(
      `${name} is open already, and was started from a different ${tasks ? 'plan' : 'goal'}.`,
      `Change its tasks with fleet task, start a second epic with --name, or follow it as it is: fleet wait ${name}`,
    );
  }
  return epic;
}

async function workflowInput(
  root: Root,
  { name, goal, tasks, defaults, checks, settings, base }: RunRequest,
  options: StartOptions,
): Promise<EpicStart> {
  return {
    root: root.identity.id,
    id: name,
    instanceId: `${name}-${randomBytes(4).toString('hex')}`,
    settings: await root.storeSettings(settings),
    policy: policyOf(settings.config),
    goal: await root.blobs.put(goal),
    // A plan's goal may go on with whole documents.
    headline: oneLine(tasks ? goal.trim().replace(/\n\n[^]*/, '') : goal, 120) || name,
    source: sha256(JSON.stringify([goal, tasks, ...(checks ?? [])])),
    base,
    plan: tasks && (await storeSpecs(root.blobs, tasks)),
    defaults,
    checks: checks && (await storeChecks(root.blobs, checks)),
    redBase: options.redBase ?? false,
    maxWaves: options.maxWaves,
  };
}

/** Agents can read the history of every branch and tag, and so a plan that has ever been committed. */
async function requireUncommitted({ checkout }: Settings, plan: string): Promise<void> {
  const path = existsSync(plan) ? relative(realpathSync(checkout), realpathSync(plan)) : '..';
  if (path.split('/')[0] === '..') return;
  // Not `--all`: a stash and jj's snapshots of the working copy may hold the plan, and no agent gets those.
  const shared = ['HEAD', '--branches', '--remotes', '--tags'];
  const commit = await new Checkout(checkout).git.line('log', ...shared, '-1', '--format=%h', '-Shidden', '--', path);
  if (!commit) return;
  throw new FleetError(
    `${plan} has hidden checks, but agents could read them in the commit ${commit}.`,
    'Keep the plan out of git and give it other hidden checks, or take out: hidden: true',
  );
}

/** A branch that is behind the base is only a leftover. It is deleted, or it would look like one that was moved back. */
async function requireFreeBranch({ checkout: path, config }: Settings, name: string): Promise<void> {
  const checkout = new Checkout(path);
  const branch = epicBranch(name);
  await requireBranchFolder(checkout);
  const own = await checkout.branch(branch);
  if (!own) return;
  const { commit } = await checkout.base(config.base);
  if (own.tip === commit) return;
  if (await checkout.git.isAncestor(own.tip, commit)) {
    if (!own.checkedOutIn) return checkout.deleteBranch(branch, own.tip);
    throw new FleetError(
      `The branch ${branch} is checked out in ${own.checkedOutIn}.`,
      'Choose another name with --name, or leave the branch there: git switch --detach',
    );
  }
  throw new FleetError(
    `The branch ${branch} exists, with commits that the base does not have.`,
    `Choose another name with --name, or move it away: git branch -m ${branch} ${name}-before`,
  );
}
