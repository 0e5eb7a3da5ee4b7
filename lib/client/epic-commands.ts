// The commands that steer an open epic: approve, reject, amend, pause, resume, cancel and sync.
import { LIMITS } from '../config/limits.ts';
import { policyOf } from '../config/policy-of.ts';
import type { Acceptance, Command } from '../domain/commands.ts';
import { type EpicRecord, isClosed } from '../domain/records.ts';
import { FleetError } from '../errors.ts';
import { sha256 } from '../root/blobs.ts';
import type { Root } from '../root/root.ts';
import { baseOf, checkoutOf } from './read-base.ts';
import type { ClientContext } from './context.ts';
import { checkProse, readSettings } from './input-files.ts';
import { findEpic, requireEpic } from './lookup.ts';
import { type EpicView, viewEpic } from './status/epic-view.ts';

/** With a `digest`, a request is refused if the framing, or the amendment to withdraw, is no longer the one that the user read. */
export type EpicRequest = { digest?: string } & (
  | { type: 'pause' | 'cancel' | 'amend_withdraw' }
  | { type: 'amend'; text: string }
  | { type: 'approve'; reviewPlan?: boolean }
  | { type: 'reject'; note: string }
  | { type: 'resume'; fix?: boolean; reload?: boolean; budget?: number }
  | { type: 'sync'; allow?: boolean }
);

export const framingDigest = ({ framing, checks, amendment }: EpicView): string =>
  sha256(JSON.stringify([framing, checks, amendment]));

/** Names what a person asked for, whatever the architect has made of it since. */
export const amendmentDigest = ({ amendment }: EpicRecord): string => sha256(amendment?.text ?? '');

/** A refusal is thrown. */
export async function commandEpic(context: ClientContext, id: string, request: EpicRequest): Promise<Acceptance> {
  if (request.type === 'reject') checkProse(request.note, 'note', LIMITS.messageBytes);
  if (request.type === 'amend') checkProse(request.text, 'amendment', LIMITS.messageBytes);
  if (request.type === 'resume') await restartIfTerminated(context, id);
  const epic = await requireOpenEpic(context, id);
  if (request.digest !== undefined) requireAsRead(context, epic, request);
  return (await context.client()).command(epic, await commandFor(context.root, epic, request));
}

function requireAsRead(context: ClientContext, epic: EpicRecord, { type, digest }: EpicRequest): void {
  if (type === 'amend_withdraw') {
    if (epic.amendment && amendmentDigest(epic) !== digest)
      throw new FleetError(`${epic.id} has another amendment than the one that you read.`);
  } else if ((epic.framing ?? epic.amendment) && framingDigest(viewEpic(context, epic)) !== digest)
    throw new FleetError(`${epic.id} has a newer framing than the one that you read.`);
}

async function commandFor(root: Root, epic: EpicRecord, request: EpicRequest): Promise<Command> {
  switch (request.type) {
    case 'approve':
      return { type: 'approve', reviewPlan: request.reviewPlan };
    case 'reject':
      return { type: 'reject', note: request.note };
    case 'amend': {
      const goal = `${root.blobs.get(epic.goal).trimEnd()}\n\nAmended later, and this wins where they disagree:\n${request.text}`;
      return { type: 'amend', text: request.text, goal: await root.blobs.put(goal) };
    }
    case 'sync':
      // What is allowed is the merge that waits, whatever the base is now.
      return {
        type: 'sync',
        base: request.allow ? epic.base.commit : (await baseOf(root, epic)).tip,
        allow: request.allow,
      };
    case 'resume': {
      const settings = request.reload ? await readSettings(checkoutOf(root, epic).requirePath()) : undefined;
      const reload = settings && { settings: await root.storeSettings(settings), policy: policyOf(settings.config) };
      return { type: 'resume', fix: request.fix, budget: request.budget, reload };
    }
    default:
      return { type: request.type };
  }
}

/** The epic as its workflow has it. In a root that has never been used, no supervisor is started to look for it. */
export async function currentEpic(context: ClientContext, id: string): Promise<EpicRecord> {
  return context.isUsed ? (await context.client()).epic(id) : requireEpic(context.journal, id);
}

export async function requireOpenEpic(context: ClientContext, id: string): Promise<EpicRecord> {
  const epic = await currentEpic(context, id);
  if (isClosed(epic.state)) throw new FleetError(`${id} is ${epic.state}. ${epic.reason.split('\n')[0]}`);
  return epic;
}

/** Starts an epic again, paused, if an operator has terminated its workflow. @returns Whether one had. */
export async function restartIfTerminated(context: ClientContext, id: string): Promise<boolean> {
  const epic = context.isUsed && findEpic(context.journal, id);
  return !!epic && (await context.client()).connection.restartIfTerminated(epic, context.journal);
}
