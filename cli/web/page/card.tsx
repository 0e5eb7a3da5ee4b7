import type { VNode } from 'preact';
import type { TaskCard } from '../api.ts';
import { Icon, Since, TONES } from './components.tsx';
import { go, toTask } from './route.ts';

interface CardProps {
  epic: string;
  task: TaskCard;
  selected: boolean;
  /** Of many cards, Tab stops at one, and the arrow keys lead to the others. */
  tabStop: boolean;
}

export function Card({ epic, task, selected, tabStop }: CardProps): VNode {
  const { id, title, tone, note, attempts, work, feature, parent } = task;
  return (
    <button
      class={`card ${tone}${feature ? ' feature' : ''}`}
      data-task={id}
      title={`${id}: ${title}\n${note}`}
      aria-label={`${id}: ${TONES[tone]}`}
      aria-description={`${title}, ${note}`}
      aria-current={selected}
      tabIndex={tabStop ? 0 : -1}
      onClick={() => go(toTask(epic, id))}
    >
      <span class="name inline">
        <Icon tone={tone} />
        <strong class="truncate">
          {id} {parent && <em class="quiet">in {parent}</em>}
        </strong>
        {attempts > 1 && <span class="count">try {attempts}</span>}
      </span>
      <span class="truncate">{title === id ? '' : title}</span>
      <small class="truncate">
        {work ? `${note} · ` : note}
        {work && <Since at={work.from} />}
      </small>
    </button>
  );
}
