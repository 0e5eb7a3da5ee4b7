import type { VNode } from 'preact';
import { useLayoutEffect, useMemo, useRef, useState } from 'preact/hooks';
import type { EpicPage, TaskCard } from '../api.ts';
import { openTask } from './card.tsx';
import { useShortcut } from './hooks.ts';
import { findTasks } from './search.ts';

interface TaskSearch {
  query: string;
  /** Unset without a query. */
  found?: TaskCard[];
  index: number;
  /** The task to look at: the open one, or the current match if the search was used since. */
  subject?: string;
  type: (query: string) => void;
  step: (by: number) => void;
  open: () => void;
}

export function useSearch({ id, tasks }: EpicPage, selected: string | undefined): TaskSearch {
  const [{ query, place, isLatest }, setState] = useState({ query: '', place: 0, isLatest: false });
  const found = useMemo(() => (query.trim() ? findTasks(tasks, query) : undefined), [tasks, query]);
  const index = Math.min(place, (found?.length ?? 0) - 1);
  const match = found?.[index]?.id;
  useLayoutEffect(() => setState((state) => ({ ...state, isLatest: false })), [selected]);
  return {
    ...{ query, found, index, subject: isLatest ? (match ?? selected) : selected },
    type: (text) => setState({ query: text, place: 0, isLatest: true }),
    step(by) {
      if (found?.length) setState({ query, place: (index + by + found.length) % found.length, isLatest: true });
    },
    open: () => match && openTask(id, match),
  };
}

export function SearchBox({ query, found, index, type, step, open }: TaskSearch): VNode {
  const box = useRef<HTMLInputElement>(null);
  useShortcut('/', () => (box.current?.focus(), box.current?.select()));
  function onKeyDown(event: KeyboardEvent): void {
    const act = { Enter: open, ArrowDown: () => step(1), ArrowUp: () => step(-1) }[event.key];
    if (!act || event.isComposing) return;
    event.preventDefault();
    act();
  }
  return (
    <div class="find inline" role="search">
      <input
        ref={box}
        type="search"
        aria-label="Find a task"
        placeholder="Find a task  /"
        value={query}
        onInput={(event) => type(event.currentTarget.value)}
        onKeyDown={onKeyDown}
      />
      <span class="quiet" role="status">
        {found && (found.length > 0 ? `${index + 1} of ${found.length}` : 'No match')}
      </span>
      {found && found.length > 1 && (
        <div class="choice">
          <button aria-label="Previous match" onClick={() => step(-1)}>
            ↑
          </button>
          <button aria-label="Next match" onClick={() => step(1)}>
            ↓
          </button>
        </div>
      )}
    </div>
  );
}
