import { mkdirSync, readdirSync } from 'node:fs';
import { parse } from 'node:path';
import { codeOf, FleetError } from '../../lib/errors.ts';
import { nodeBranch } from '../../lib/domain/ids.ts';
import { epicNameFor } from '../../lib/config/names.ts';
import { policyOf } from '../../lib/domain/policy.ts';
import { suggestion } from '../../lib/text/spelling.ts';
import type { SupervisorFlags } from '../../lib/root/supervisor-info.ts';
import { Checkout } from '../../lib/vcs/checkout.ts';
import type { Root } from '../../lib/root/root.ts';
import type { Context } from '../context.ts';
import { readProse, readSettings } from '../../lib/client/input-files.ts';
import { requireAddressee } from '../../lib/client/lookup.ts';
import { checkPrerequisites } from '../../lib/client/prerequisites.ts';
import { informOfKeptFlags } from './supervisor.ts';

interface SpawnOptions extends Partial<SupervisorFlags> {
  agent?: string;
  model?: string;
}

export async function spawn(context: Context, parentId: string, file: string, options: SpawnOptions): Promise<void> {
  const { root } = context;
  const [settings, charter] = await Promise.all([readSettings(), readProse(file, 'charter')]);
  const policy = policyOf(settings.config);
  const { agent = policy.worker, model, ...flags } = options;
  const agents = Object.keys(settings.config.agents);
  if (!agents.includes(agent)) throw new FleetError(`fleet.yaml has no agent ${agent}; ${suggestion(agent, agents)}`);
  const parent = parentId === '-' ? undefined : requireAddressee(context.journal, parentId);
  if (parent?.closed) throw new FleetError(`${parent.closed} It could not hear that its child has ended.`);
  const checkout = new Checkout(settings.checkout);
  const { commit } = await checkout.base(settings.config.base);
  await checkPrerequisites(settings, [agent]);

  const line = await context.client(flags);
  informOfKeptFlags(line.link.attached, flags);
  const id = `n${await takeNumber(root, checkout)}-${epicNameFor(parse(file).name)}`;
  mkdirSync(root.instance(id), { recursive: true });
  await line.link.startNode({
    ...{ root: root.identity.id, id, instanceId: id, policy, commit, agent, model, parent },
    settings: await root.storeSettings(settings),
    charter: await root.blobs.put(charter),
  });
  await line.awaitJournal(id, 1);
  context.report({ node: id }, () => id);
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
