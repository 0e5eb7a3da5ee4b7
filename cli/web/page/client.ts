// Talking to `fleet ui`.
import { useEffect, useState } from 'preact/hooks';
import type { Action, Failure } from '../api.ts';

const POLL_MS = 1000;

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

async function call(path: string, init?: RequestInit): Promise<{ body: string } | { failure: Failure }> {
  try {
    const headers = { authorization: `Bearer ${localStorage.getItem('token')}` };
    const response = await fetch(`/api/${path}`, { ...init, headers });
    return response.ok ? { body: await response.text() } : { failure: (await response.json()) as Failure };
  } catch {
    return {
      failure: { error: 'fleet ui does not answer.', hint: 'Start it again, and open the link that it prints.' },
    };
  }
}

interface Polled<T> {
  /** The last good answer. It stays the same object for as long as nothing changes. */
  data?: T;
  failure?: Failure;
}

/** Reads from the server again and again, but only once the last answer is in. */
export function useLive<T>(what: string, query: { id?: string; attempt?: number } = {}, everyMs = POLL_MS): Polled<T> {
  const given = Object.entries(query).flatMap(([name, value]) => (value === undefined ? [] : [[name, String(value)]]));
  const path = `${what}?${new URLSearchParams(given)}`;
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
      timer = window.setTimeout(start, everyMs);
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

interface ActionState {
  busy: boolean;
  note?: string;
  failure?: Failure;
}

/** `act` returns whether the action took effect. */
export function useAction(): ActionState & { act: (action: Action) => Promise<boolean> } {
  const [state, setState] = useState<ActionState>({ busy: false });
  async function act(action: Action): Promise<boolean> {
    setState({ busy: true });
    const answer = await call('actions', { method: 'POST', body: JSON.stringify(action) });
    setState({ busy: false, ...('body' in answer ? (JSON.parse(answer.body) as { note?: string }) : answer) });
    changes.dispatchEvent(new Event('change'));
    return 'body' in answer;
  }
  return { ...state, act };
}
