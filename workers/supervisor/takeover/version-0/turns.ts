// Where a conversation of version 0 stood, from the steps in its workflow's history.
import type { TurnRequest, TurnResult } from '../../../../lib/agents/turn/request.ts';
import type { Step, Thread } from '../../../../lib/domain/job.ts';
import type { RecordedActivity } from '../../../temporal/history.ts';

export const stepNumber = ({ name }: Step): number => parseInt(name, 10);

export const turnOf = ({ args, result }: RecordedActivity): { request: TurnRequest; result?: TurnResult } => ({
  request: args[0] as TurnRequest,
  result: result as TurnResult | undefined,
});

export const ranToItsEnd = ({ end }: TurnResult): boolean => end.kind === 'finished' || end.kind === 'failed';

export function duringTurn(thread: Thread, { step, session, briefed, messages }: TurnRequest): Thread {
  const pending = { step: stepNumber(step), messages: messages.map(({ id }) => id) };
  return { ...thread, steps: pending.step, session, briefed, pending };
}

export function afterTurn(thread: Thread, result: TurnResult): Thread {
  return {
    ...thread,
    session: result.session ?? thread.session,
    briefed: result.end.kind === 'finished' || thread.briefed,
    edits: (ranToItsEnd(result) || result.session ? result.edits : undefined) ?? thread.edits,
    pending: undefined,
  };
}
