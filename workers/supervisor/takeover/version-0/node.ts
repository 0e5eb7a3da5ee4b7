import type { Revision } from '../../../../lib/domain/ids.ts';
import type { Thread } from '../../../../lib/domain/job.ts';
import type { SavedNode } from '../../../../workflows/node/workflow.ts';
import type { EndedTurn } from '../../../../workflows/shared/conversation.ts';
import type { Run } from '../../../temporal/history.ts';
import type { NodeSnapshot } from '../snapshot.ts';
import { envelopeOf, JournalHistory } from './journal.ts';
import { afterTurn, duringTurn, ranToItsEnd, turnOf } from './turns.ts';

export function reconstructNode(run: Run): NodeSnapshot {
  const input = run.input as SavedNode;
  const history = new JournalHistory(run);
  const record = history.rows('node').at(-1) ?? input.record;
  let head = input.head ?? (history.calls('fetch').at(-1)?.result as Revision | undefined);
  let thread: Thread = input.thread ?? { steps: 0 };
  let { finished } = input;
  let turns = input.record?.turns ?? 0;

  const calls = history.calls('turn');
  for (const call of calls) {
    const { request, result } = turnOf(call);
    thread = duringTurn(thread, request);
    finished = undefined;
    // The last turn is asked for again if the journal does not have its end, so that its messages count as delivered.
    const isUnrecorded = call === calls.at(-1) && turns >= (record?.turns ?? 0);
    if (!result || (ranToItsEnd(result) && isUnrecorded)) continue;
    thread = afterTurn(thread, result);
    if (!ranToItsEnd(result)) continue;
    turns++;
    finished = { ...result.end, unstored: result.unstored } as EndedTurn;
    if (thread.edits && thread.edits.tree !== head?.tree) head = thread.edits;
    thread.edits = undefined;
  }

  const lastPublish = history.calls('publish').findLast(({ completed, result }) => completed && !result);
  const published = (lastPublish?.args[3] as string | undefined) ?? input.published ?? input.commit;
  const isConcluded = record?.state !== 'running' && (!head || head.commit === published);
  const commands = history
    .commands()
    .filter(({ event }) => event > history.cut)
    .map(envelopeOf);
  const { messages, asks } = history.mail();
  const saved: SavedNode = {
    ...input,
    ...(record && { record: { ...record, turns } }),
    ...{ head, thread, published },
    finished: isConcluded ? undefined : finished,
    due: !record || record.state === 'queued' || record.state === 'running' || thread.pending !== undefined,
    inbox: history.inbox(commands),
    mail: { asks, messages: messages.filter(({ state }) => state === 'queued') },
    journal: history.journal(),
  };
  return { saved, commands, cancelled: run.cancelRequested, reports: [], children: {} };
}
