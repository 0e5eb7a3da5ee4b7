import type { VNode } from 'preact';
import type { TaskCard } from '../api.ts';
import { Sign, Since, TONES } from './components.tsx';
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
      <span class="name">
        <Sign tone={tone} />
        <strong>
          {id} {parent && <em>in {parent}</em>}
        </strong>
        {attempts > 1 && <span class="count">try {attempts}</span>}
      </span>
      <span>{title === id ? '' : title}</span>
      <small>
        {note}
        {work && (
          <>
            {' · '}
            <Since at={work.since} />
          </>
        )}
      </small>
    </button>
  );
}
