// What the epic was asked to do: its goal, the decisions of its framing, its checks and its plan.
import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { EpicPage, GoalPage, TaskCard } from '../api.ts';
import { openTask } from './card.tsx';
import { Checks } from './checks.tsx';
import { useLive } from './client.ts';
import { Icon, Problem } from './components.tsx';

/** It seldom changes. */
const POLL_MS = 5000;
const PAGE = 100;

export function Goal({ epic, tasks }: { epic: EpicPage; tasks: TaskCard[] }): VNode {
  const { data, failure } = useLive<GoalPage>('goal', { id: epic.id }, POLL_MS);
  if (!data) return <Problem failure={failure} />;
  const { goal, sections, checks, budget } = data;
  const isApproved = epic.amendment ?? !awaitsApproval(epic);
  return (
    <div class="goal scrolls" tabIndex={0} role="group" aria-label="Goal and plan">
      {sections.length > 0 && !isApproved && <p class="notice yours">This framing has not been approved.</p>}
      {epic.amendment && <p class="notice yours">An amendment is pending. This is the epic without it.</p>}
      {[{ title: 'Goal', text: goal }, ...sections, ...(budget ? [{ title: 'Budget', text: budget }] : [])].map(
        ({ title, text }) => (
          <section key={title}>
            <h2>{title}</h2>
            <p class="prose">{text}</p>
          </section>
        ),
      )}
      {checks.length > 0 && (
        <section>
          <h2>Checks</h2>
          <Checks checks={checks} votes={[]} open />
        </section>
      )}
      {epic.tasks.length > 0 && <Plan epic={epic.id} tasks={tasks} />}
    </div>
  );
}

/** Planning begins with the approval. */
const awaitsApproval = ({ tasks, timeline }: EpicPage): boolean =>
  tasks.length === 0 && !timeline.phases.some(({ state }) => state === 'planning');

function Plan({ epic, tasks }: { epic: string; tasks: TaskCard[] }): VNode {
  const [shown, setShown] = useState(PAGE);
  return (
    <section>
      <h2>Plan</h2>
      <ol class="plan">
        {tasks.slice(0, shown).map(({ id, title, tone, mode, needs, parent, state }) => (
          <li key={id}>
            <Icon tone={tone} />{' '}
            <button class="link" onClick={() => openTask(epic, id, { tab: 'spec' })}>
              {id}
            </button>{' '}
            {title !== id && title}{' '}
            <span class="quiet">
              {[
                state === 'dropped' && state,
                mode === 'manual' && mode,
                parent && `in ${parent}`,
                needs.length > 0 && `needs ${needs.join(', ')}`,
              ]
                .filter(Boolean)
                .join(' · ')}
            </span>
          </li>
        ))}
        {tasks.length > shown && (
          <li>
            <button class="button" onClick={() => setShown(shown + PAGE)}>
              {tasks.length - shown} more
            </button>
          </li>
        )}
      </ol>
    </section>
  );
}
