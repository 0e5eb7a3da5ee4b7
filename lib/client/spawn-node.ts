import { mkdirSync, readdirSync } from 'node:fs';
import { parse } from 'node:path';
import { epicNameFor } from '../config/names.ts';
import { policyOf } from '../config/policy-of.ts';
import { nodeBranch } from '../domain/ids.ts';
import { codeOf, FleetError } from '../errors.ts';
import type { Root } from '../root/root.ts';
import type { SupervisorFlags } from '../root/supervisor-info.ts';
import { suggestion } from '../text/spelling.ts';
import { Checkout } from '../vcs/checkout.ts';
import type { ClientContext } from './context.ts';
import { readProse, readSettings } from './input-files.ts';
import { requireAddressee } from './lookup.ts';
import { checkPrerequisites } from './prerequisites.ts';
import { warnOfIgnoredFlags } from './supervisor.ts';

export interface SpawnOptions extends Partial<SupervisorFlags> {
  agent?: string;
  model?: string;
}

/** Starts an agent from a charter file. A `parentId` of `-` means no parent. @returns The id of its node. */
export async function spawnNode(
  context: ClientContext,
  parentId: string,
  file: string,
  options: SpawnOptions,
): Promise<string> {
  const { root } = context;
  const [settings, charter] = await Promise.all([readSettings(), readProse(file, 'charter')]);
  const policy = policyOf(settings.config);
  const { agent = policy.worker, model, ...flags } = options;
  const agents = Object.keys(settings.config.agents);
  if (!agents.includes(agent)) throw new FleetError(`fleet.yaml has no agent ${agent}; ${suggestion(agent, agents)}`);
  const parent = parentId === '-' ? undefined : requireAddressee(context.journal, parentId);
  if (parent?.closed) throw new FleetError(`${parent.closed} It could not be told that its child has ended.`);
  const checkout = new Checkout(settings.checkout);
  const { commit } = await checkout.base(settings.config.base);
  await checkPrerequisites(settings, [agent], context.callbacks.progress);

  const client = await context.client(flags);
  warnOfIgnoredFlags(context, client.connection.attached, flags);
  const id = `n${await takeNumber(root, checkout)}-${epicNameFor(parse(file).name)}`;
  mkdirSync(root.instance(id), { recursive: true });
  await client.connection.start({
    ...{ root: root.identity.id, id, instanceId: id, policy, commit, agent, model, parent },
    settings: await root.storeSettings(settings),
    charter: await root.blobs.put(charter),
  });
  await client.awaitJournal(id, 1);
  return id;
}

/** The next number that neither this root nor a branch has had. Of commands that race for one, `mkdir` picks the winner. */
async function takeNumber(root: Root, { git }: Checkout): Promise<number> {
  mkdirSync(root.file('nodes'), { recursive: true });
  const branches = await git.text('for-each-ref', '--format=%(refname:lstrip=3)', `refs/heads/${nodeBranch('')}`);
  const used = [...readdirSync(root.file('nodes')), ...(branches.match(/(?<=^n)\d{1,9}(?=-)/gm) ?? [])];
  for (let number = Math.max(0, ...used.map(Number)) + 1; ; number++) {
    try {
      mkdirSync(root.file('nodes', String(number)));
      return number;
    } catch (error) {
      if (codeOf(error) !== 'EEXIST') throw error;
    }
  }
}
