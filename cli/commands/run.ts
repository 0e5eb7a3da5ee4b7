import { randomBytes } from 'node:crypto';
import { FleetError } from '../../lib/errors.ts';
import { epicBranch } from '../../lib/domain/ids.ts';
import { LIMITS } from '../../lib/config/limits.ts';
import { epicNameFor, isEpicName } from '../../lib/config/names.ts';
import type { PlannedTask } from '../../lib/config/plan.ts';
import { policyOf, type Settings } from '../../lib/domain/policy.ts';
import { type Base, type EpicRecord, isClosed } from '../../lib/domain/records.ts';
import type { TaskDefaults } from '../../lib/domain/task/task.ts';
import { oneLine } from '../../lib/text/format.ts';
import { sha256 } from '../../lib/root/blobs.ts';
import { poll } from '../../lib/system/poll.ts';
import { Checkout } from '../../lib/vcs/checkout.ts';
import type { Root } from '../../lib/root/root.ts';
import { storeSpecs } from '../../lib/root/specs.ts';
import type { EpicStart } from '../../workflows/contract.ts';
import type { Context } from '../context.ts';
import { followAndReport, reportEpic } from '../follow.ts';
import { checkProse, readSettings } from '../../lib/client/input-files.ts';
import { restartIfTerminated } from '../../lib/client/fleet-client.ts';
import { findEpic } from '../../lib/client/lookup.ts';
import { inform } from '../output.ts';
import { readPlan, type ImportFlags } from '../plan-file.ts';
import { agentsOfEpic, checkPrerequisites } from '../../lib/client/prerequisites.ts';
import { describeDryRun, dryRun, warningsAbout } from '../../lib/client/dry-run.ts';

export interface RunFlags extends ImportFlags {
  plan?: string;
  name?: string;
  detach?: boolean;
  dryRun?: boolean;
  maxWaves?: number;
  redBase?: boolean;
}

/** What a person asked for, checked. */
interface RunRequest {
  name: string;
  goal: string;
  tasks?: PlannedTask[];
  defaults?: TaskDefaults;
  settings: Settings;
  base: Base;
}

/** A workflow closes a moment after its journal says so, and only then is its name free. */
const CLOSING_MS = 30_000;

export async function run(context: Context, goal: string | undefined, options: RunFlags): Promise<void> {
  const request = await readRunRequest(goal, options);
  if (options.dryRun) return context.report(dryRun(request), describeDryRun);

  const epic = await startOrAttach(context, request, options);
  if (options.detach) reportEpic(context, epic);
  else await followAndReport(context, epic);
}

async function readRunRequest(goal: string | undefined, options: RunFlags): Promise<RunRequest> {
  const settings = await readSettings();
  const asked =
    options.plan === undefined
      ? { goal: checkProse(goal ?? '', 'goal', LIMITS.specBytes), name: epicNameFor(goal ?? '') }
      : await readPlan(options.plan, settings.config, options);
  const name = options.name ?? asked.name;
  if (!isEpicName(name))
    throw new FleetError(`"${name}" does not fit in a branch name.`, `Try: --name ${epicNameFor(name)}`);
  return { ...asked, name, settings, base: await new Checkout(settings.checkout).base(settings.config.base) };
}

async function startOrAttach(context: Context, request: RunRequest, options: RunFlags): Promise<EpicRecord> {
  const { name, settings, tasks } = request;
  await checkPrerequisites(settings, agentsOfEpic(settings, tasks));
  const [line, start] = await Promise.all([context.client(), startOf(context.root, request, options)]);
  if (findEpic(context.journal, name)?.source === start.source && (await restartIfTerminated(context, name)))
    await line.command(await line.epic(name), { type: 'resume' });

  const epic = await poll(async () => {
    const known = findEpic(context.journal, name) && (await line.epic(name));
    if (known && !isClosed(known.state)) return known;
    await requireFreeBranch(settings, name);
    await line.link.startEpic(start);
    const found = await line.epic(name);
    return found.instanceId !== known?.instanceId && found;
  }, CLOSING_MS);
  if (!epic)
    throw new FleetError(`An earlier epic named ${name} has not finished closing.`, 'Choose another name: add --name');

  if (epic.instanceId === start.instanceId)
    warningsAbout(tasks ?? []).forEach((warning) => inform(`warning: ${warning}`));
  else if (epic.source === start.source) inform(`${name} is open already, so this attaches to it.`);
  else {
    throw new FleetError(
      `${name} is open already, and was started from a different ${tasks ? 'plan' : 'goal'}.`,
      `Change its tasks with fleet task, start a second epic with --name, or follow it as it is: fleet wait ${name}`,
    );
  }
  return epic;
}

async function startOf(
  root: Root,
  { name, goal, tasks, defaults, settings, base }: RunRequest,
  options: RunFlags,
): Promise<EpicStart> {
  return {
    root: root.identity.id,
    id: name,
    instanceId: `${name}-${randomBytes(4).toString('hex')}`,
    settings: await root.storeSettings(settings),
    policy: policyOf(settings.config),
    goal: await root.blobs.put(goal),
    headline: oneLine(goal, 120) || name,
    source: sha256(JSON.stringify([goal, tasks])),
    base,
    plan: tasks && (await storeSpecs(root.blobs, tasks)),
    defaults,
    redBase: options.redBase ?? false,
    maxWaves: options.maxWaves,
  };
}

/** A branch that is behind the base is only a leftover. It goes, or it would look like one that was moved back. */
async function requireFreeBranch({ checkout: path, config }: Settings, name: string): Promise<void> {
  const checkout = new Checkout(path);
  const branch = epicBranch(name);
  const [own, above] = await Promise.all([checkout.branch(branch), checkout.branch('fleet')]);
  if (above)
    throw new FleetError(
      `git cannot make ${branch} beside your branch "fleet".`,
      'Rename that: git branch -m fleet NEW-NAME',
    );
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
