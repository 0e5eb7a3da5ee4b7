import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { TaskState } from '../../../lib/domain/task/task.ts';
import type { TaskCard, Tone } from '../api.ts';
import { followArrow } from './arrows.ts';
import { Card } from './card.tsx';

const LANES: Record<TaskState, string> = {
  spec_needed: 'Spec needed',
  ready: 'Ready',
  in_progress: 'In progress',
  done: 'Done',
  dropped: 'Done',
};

/** It is drawn only while it has a card. */
const PERMISSION = 'Needs permission';

const laneOf = ({ state, needsPermission }: TaskCard): string =>
  needsPermission.length > 0 ? PERMISSION : LANES[state];

const URGENCY: Tone[] = ['yours', 'running', 'ready', 'blocked', 'done', 'dropped'];
const PAGE = 100;

interface BoardProps {
  epic: string;
  tasks: TaskCard[];
  selected?: string;
}

export function Board({ tasks, ...rest }: BoardProps): VNode {
  const sorted = tasks
    .filter(({ feature }) => !feature)
    .sort((a, b) => URGENCY.indexOf(a.tone) - URGENCY.indexOf(b.tone) || (b.wave ?? 0) - (a.wave ?? 0));
  const lanes = new Set([...sorted.map(laneOf).filter((name) => name === PERMISSION), ...Object.values(LANES)]);
  return (
    <div class="board" onKeyDown={followArrow}>
      {[...lanes].map((name) => (
        <Lane key={name} name={name} tasks={sorted.filter((task) => laneOf(task) === name)} {...rest} />
      ))}
    </div>
  );
}

function Lane({ name, epic, tasks, selected }: BoardProps & { name: string }): VNode {
  const [shown, setShown] = useState(PAGE);
  return (
    <section class="lane" aria-label={name}>
      <h2>
        {name} <span class="count">{tasks.length}</span>
      </h2>
      <div class="scrolls">
        {tasks.slice(0, shown).map((task, index) => (
          <Card key={task.id} epic={epic} task={task} selected={task.id === selected} tabStop={index === 0} />
        ))}
        {tasks.length > shown && (
          <button class="button wide" onClick={() => setShown(shown + PAGE)}>
            {tasks.length - shown} more
          </button>
        )}
      </div>
    </section>
  );
}
