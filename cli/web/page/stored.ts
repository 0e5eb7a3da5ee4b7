// What the browser keeps through a reload, and shares between tabs.
import { useLayoutEffect, useState } from 'preact/hooks';

const DRAFT = 'draft ';

export const readStored = <T>(key: string): T | undefined =>
  (JSON.parse(localStorage.getItem(key) ?? 'null') as T | null) ?? undefined;

export function store(key: string, value: unknown): void {
  if (value === undefined) localStorage.removeItem(key);
  else localStorage.setItem(key, JSON.stringify(value));
  // The browser tells only the other tabs.
  dispatchEvent(new StorageEvent('storage', { key }));
}

export function useStored<T>(key: string): T | undefined {
  const [, setChanges] = useState(0);
  useLayoutEffect(() => {
    const listen = (event: StorageEvent): void => void (event.key === key && setChanges((count) => count + 1));
    addEventListener('storage', listen);
    return () => removeEventListener('storage', listen);
  }, [key]);
  return readStored<T>(key);
}

export const saveDraft = (key: string, value: unknown): void => store(DRAFT + key, value);

/** Like `useState`, but what was typed outlives its box. Setting `initial` or undefined forgets it. */
export function useDraft<T = string>(key: string, initial = '' as T): [T, (value: T | undefined) => void] {
  return [useStored<T>(DRAFT + key) ?? initial, (value) => saveDraft(key, value === initial ? undefined : value)];
}

/** The texts that are drafted under keys with this start. */
export const draftsUnder = (start: string): [key: string, text: string][] =>
  Object.keys(localStorage)
    .filter((key) => key.startsWith(DRAFT + start))
    .map((key) => [key.slice(DRAFT.length), readStored<string>(key) ?? '']);
