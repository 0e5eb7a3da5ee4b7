import type { VNode } from 'preact';
import { lastLine } from '../../../lib/client/text/gist.ts';
import type { LaneName, TaskCard } from '../api.ts';
import { Icon, Since, TONES } from './components.tsx';
import { go, type Route, toTask } from './route.ts';

/** In the order of the board. */
export const LANES: Record<LaneName, string> = {
  yours: TONES.yours,
  blocked: TONES.blocked,
  ready: TONES.ready,
  waiting: 'Waiting',
  running: TONES.running,
  done: TONES.done,
  dropped: TONES.dropped,
};

/** The attempt and the tab that were chosen for another task do not carry over. */
export const openTask = (epic: string, task: string, at?: Route): void =>
  go({ ...toTask(epic, task), attempt: undefined, tab: undefined, ...at });

/** Why the task is where it is. For a stuck one that is the error at the end of its output. */
export const noteOf = ({ note, reason }: TaskCard): string =>
  note === 'is stuck' && reason ? `stuck: ${lastLine(reason)}` : note;

interface CardProps {
  epic: string;
  task: TaskCard;
  selected: boolean;
  /** Of many cards, Tab stops at one, and the arrow keys lead to the others. */
  tabStop: boolean;
}

export function Card({ epic, task, selected, tabStop }: CardProps): VNode {
  const { id, title, lane, tone, attempts, work, feature, parent } = task;
  const note = noteOf(task);
  return (
    <button
      class={`card ${tone}${feature ? ' feature' : ''}`}
      data-task={id}
      title={`${id}: ${title}\n${note}`}
      aria-description={`${title}, ${note}`}
      aria-current={selected}
      tabIndex={tabStop ? 0 : -1}
      onClick={() => openTask(epic, id)}
    >
      <span class="spoken">{`${id}: ${LANES[lane]}`}</span>
      <span class="name inline" aria-hidden="true">
        <Icon tone={tone} />
        <strong class="truncate">
          {id} {parent && <em class="quiet">in {parent}</em>}
        </strong>
        {attempts > 1 && <span class="count">try {attempts}</span>}
      </span>
      {title !== id && (
        <span class="about truncate" aria-hidden="true">
          {title}
        </span>
      )}
      <small aria-hidden="true">
        {work ? `${note} · ` : note}
        {work && <Since at={work.from} />}
      </small>
    </button>
  );
}
