import type { VNode } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import { groupBy } from '../../../lib/group-by.ts';
import type { LaneName, TaskCard } from '../api.ts';
import { followArrow } from './arrows.ts';
import { Card, LANES } from './card.tsx';
import { useSize } from './hooks.ts';

/** The others are drawn only while they have a card. */
const STANDING: LaneName[] = ['ready', 'running', 'done'];
const PAGE = 40;

interface BoardProps {
  epic: string;
  tasks: TaskCard[];
  subject?: string;
}

export function Board({ epic, tasks, subject }: BoardProps): VNode {
  const self = useRef<HTMLDivElement>(null);
  const cardOf = (id = ''): HTMLElement | null | undefined =>
    self.current?.querySelector<HTMLElement>(`[data-task="${CSS.escape(id)}"]`);
  // A task that moves to another lane gets a new card there, which has to take the focus over.
  const active = document.activeElement;
  const focused = active instanceof HTMLElement && self.current?.contains(active) ? active.dataset.task : undefined;
  useLayoutEffect(() => void (document.activeElement === document.body && cardOf(focused)?.focus()));
  const { width } = useSize(self);
  useLayoutEffect(() => cardOf(subject)?.scrollIntoView({ block: 'nearest', inline: 'nearest' }), [subject, width]);

  const byLane = groupBy(tasks, ({ lane, feature }) => (feature ? [] : [lane]));
  byLane.get('done')?.sort((a, b) => (b.wave ?? 0) - (a.wave ?? 0));
  const lanes = (Object.keys(LANES) as LaneName[]).filter((lane) => byLane.has(lane) || STANDING.includes(lane));
  return (
    <div class="board" ref={self} onKeyDown={followArrow}>
      {lanes.map((lane) => (
        <Lane key={lane} name={LANES[lane]} tasks={byLane.get(lane) ?? []} {...{ epic, subject, focused }} />
      ))}
    </div>
  );
}

function Lane({ name, epic, tasks, subject, focused }: BoardProps & { name: string; focused?: string }): VNode {
  const [count, setCount] = useState(PAGE);
  const shown = tasks.filter(({ id }, index) => index < count || id === subject || id === focused);
  return (
    <section class="lane" aria-label={name}>
      <h2>
        {name} <span class="count">{tasks.length}</span>
      </h2>
      <div class="scrolls">
        {shown.map((task, index) => (
          <Card key={task.id} epic={epic} task={task} selected={task.id === subject} tabStop={index === 0} />
        ))}
        {tasks.length > shown.length && (
          <button class="button wide" onClick={() => setCount(count + PAGE)}>
            {tasks.length - shown.length} more
          </button>
        )}
      </div>
    </section>
  );
}
