// Talking to `fleet ui`.
import { useEffect, useState } from 'preact/hooks';
import type { Failure } from '../api.ts';
import type { ActionReply, PageAction } from '../requests.ts';
import { type ActionOutcome, dismissOutcomes, readOutcomes, recordOutcome, subjectOf, textOf } from './outcome-log.ts';
import { draftsUnder, saveDraft } from './stored.ts';

const POLL_MS = 1000;
/** After a failure, also what is seldom read is asked for again this soon. */
const RETRY_MS = 5000;

/** Tells every reader that something has just changed. */
const changes = new EventTarget();

/** Moves the token out of the address bar, where a screenshot or a shared link would give it away. */
export function takeToken(): void {
  const fragment = new URLSearchParams(location.hash.slice(1));
  const token = fragment.get('token');
  if (token === null) return;
  localStorage.setItem('token', token);
  fragment.delete('token');
  history.replaceState(null, '', `#${fragment}`);
  changes.dispatchEvent(new Event('change'));
}

/** Without a status, the server was not reached. */
type ServerAnswer = { body: string } | { failure: Failure; status?: number };

async function call(path: string, init?: RequestInit): Promise<ServerAnswer> {
  try {
    const headers = { authorization: `Bearer ${localStorage.getItem('token')}` };
    const response = await fetch(`/api/${path}`, { ...init, headers });
    const { ok, status } = response;
    return ok ? { body: await response.text() } : { failure: (await response.json()) as Failure, status };
  } catch {
    return {
      failure: { error: 'fleet ui does not answer.', hint: 'Start it again, and open the link that it prints.' },
    };
  }
}

function pathOf(what: string, query: object): string {
  const given = Object.entries(query).flatMap(([name, value]) => (value === undefined ? [] : [[name, String(value)]]));
  return `${what}?${new URLSearchParams(given)}`;
}

/** Undefined if it cannot be read. */
export async function readOnce<T>(what: string, query: object): Promise<T | undefined> {
  const answer = await call(pathOf(what, query));
  return 'body' in answer ? (JSON.parse(answer.body) as T) : undefined;
}

interface Polled<T> {
  /** The last good answer. It stays the same object for as long as nothing changes. */
  data?: T;
  failure?: Failure;
}

/** Reads from the server again and again, but only once the last answer is in. */
export function useLive<T>(what: string, query: object = {}, everyMs = POLL_MS): Polled<T> {
  const path = pathOf(what, query);
  const [result, setResult] = useState<Polled<T> & { path?: string; body?: string }>({});

  useEffect(() => {
    let [round, timer] = [0, 0];
    async function read(): Promise<void> {
      const mine = ++round;
      clearTimeout(timer);
      const answer = await call(path);
      if (mine !== round) return;
      setResult((last) => {
        const kept = last.path === path ? last : { path };
        if ('failure' in answer) return { ...kept, failure: answer.failure };
        if (answer.body === kept.body && !kept.failure) return kept;
        return { path, body: answer.body, data: JSON.parse(answer.body) as T };
      });
      timer = window.setTimeout(start, 'failure' in answer ? Math.min(everyMs, RETRY_MS) : everyMs);
    }
    const start = (): void => void read();
    start();
    changes.addEventListener('change', start);
    return () => {
      round++;
      clearTimeout(timer);
      changes.removeEventListener('change', start);
    };
  }, [path, everyMs]);
  return result.path === path ? result : {};
}

const sending = new Set<string>();

export const isSending = (id: string): boolean => sending.has(id);

/** The same action, if its outcome is unknown. One without a text may be meant anew once something else was done. */
const unknownBefore = (action: PageAction): ActionOutcome | undefined =>
  readOutcomes().find(
    (each, index) => (index === 0 || each.text) && JSON.stringify(each.action) === JSON.stringify(action),
  );

/** Acts, and records the outcome. @param earlier It then goes under that one's id, and so takes effect only once. */
export async function send(
  action: PageAction,
  about: string,
  earlier = unknownBefore(action),
): Promise<ActionReply | undefined> {
  const id = earlier?.id ?? crypto.randomUUID();
  const outcome: ActionOutcome = { id, at: Date.now(), about, text: textOf(action), state: 'unknown', action };
  sending.add(id);
  recordOutcome(outcome);
  const answer = await call('actions', { method: 'POST', body: JSON.stringify({ id, action }) });
  sending.delete(id);
  return settle(outcome, answer, earlier !== undefined);
}

/** Asks for a reply that this page has missed, and waits for it if the action is still under way. */
export async function recover(outcome: ActionOutcome): Promise<void> {
  const answer = await call(`replies/${outcome.id}`);
  if ('body' in answer || answer.status === 409) settle(outcome, answer, true);
}

/** @param isRepeat The answer is not to the first request, so the box that sent that may still hold its text. */
function settle(
  { action, ...outcome }: ActionOutcome,
  answer: ServerAnswer,
  isRepeat: boolean,
): ActionReply | undefined {
  changes.dispatchEvent(new Event('change'));
  if ('body' in answer) {
    const reply = JSON.parse(answer.body) as ActionReply;
    // To mark something as seen must not leave one more thing to dismiss.
    if (action?.type === 'seen') dismissOutcomes([outcome.id]);
    else recordOutcome({ ...outcome, state: reply.isDeferred ? 'deferred' : 'done', detail: reply.note });
    if (isRepeat) for (const [key, draft] of draftsUnder('')) if (draft === outcome.text) saveDraft(key, undefined);
    return reply;
  }
  const { status = 500, failure } = answer;
  const cause = [failure.error, failure.hint].filter(Boolean).join(' ');
  // A token that is no longer valid says nothing of what the first request did.
  if (status < 500 && !(isRepeat && status === 401)) recordOutcome({ ...outcome, state: 'refused', detail: cause });
  else {
    const detail = `It may have taken effect. ${answer.status ? cause : 'No reply came from fleet ui.'}`;
    recordOutcome({ ...outcome, state: 'unknown', action, detail });
  }
}

/** Names an action in the outcomes, such as "Approve: billing". */
export const aboutAction = (action: PageAction, verb = action.type.replaceAll('_', ' ')): string =>
  [verb.charAt(0).toUpperCase() + verb.slice(1), subjectOf(action)].filter(Boolean).join(': ');

/** `act` returns whether the action took effect. The outcomes say the rest, so a caller shows nothing itself. */
export function useAction(): { busy: boolean; act: (action: PageAction, about?: string) => Promise<boolean> } {
  const [busy, setBusy] = useState(false);
  async function act(action: PageAction, about = aboutAction(action)): Promise<boolean> {
    setBusy(true);
    return (await send(action, about).finally(() => setBusy(false))) !== undefined;
  }
  return { busy, act };
}
