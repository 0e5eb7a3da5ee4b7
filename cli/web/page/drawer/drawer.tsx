// All about one task or spawned node, and a box to write to it.
import type { VNode } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';
import { hasSpent, spending, withLocalTimes } from '../../../../lib/client/text/units.ts';
import type { EpicPage, TaskCard } from '../../api.ts';
import type { NodePage } from '../../node-page.ts';
import { LANES, openTask } from '../card.tsx';
import { useLive } from '../client.ts';
import { Flags, Pill, Problem, Icon, WorkflowLink } from '../components.tsx';
import { Conversation } from '../conversation.tsx';
import { TaskActions } from '../inbox.tsx';
import { go } from '../route.ts';
import { Logs, Reason } from './output.tsx';
import { Tabs } from './tabs.tsx';

interface DrawerProps {
  epic: EpicPage;
  task: TaskCard;
}

const close = (): void => go({ node: undefined, tab: undefined, attempt: undefined });

export function Drawer({ id, of }: { id: string; of?: DrawerProps }): VNode {
  const { data: page, failure } = useLive<NodePage>('node', { id });
  const self = useRef<HTMLElement>(null);
  useLayoutEffect(() => {
    const opener = document.activeElement;
    const onKey = ({ key }: KeyboardEvent): void => void (key === 'Escape' && close());
    self.current?.focus();
    addEventListener('keydown', onKey);
    return () => {
      removeEventListener('keydown', onKey);
      if (opener instanceof HTMLElement) opener.focus();
    };
  }, []);

  return (
    <section class="drawer" role="dialog" aria-label={id} tabIndex={-1} ref={self}>
      <header>
        <div class="title inline">
          <code class="quiet truncate">{id}</code>
          <WorkflowLink url={page?.workflowUrl ?? null} />
          <button class="button" onClick={close}>
            Close
          </button>
        </div>
        {of && <TaskSummary {...of} />}
        <Problem failure={failure} />
      </header>
      {page && (of ? <Tabs {...of} page={page} /> : <Logs id={id} />)}
      {page && <Conversation id={id} page={page} />}
    </section>
  );
}

function TaskSummary({ epic, task }: DrawerProps): VNode {
  const { id, title, tone, lane, note, reason, mode, spend, needs, blockedBy, state, noChange } = task;
  const facts = [
    note !== lane && withLocalTimes(note),
    note !== `is ${mode}` && mode,
    hasSpent(spend) && spending(spend),
  ].filter(Boolean);
  const tones = new Map(epic.tasks.map((each) => [each.id, each.tone]));
  const related = Object.entries({
    'Blocked by': blockedBy,
    'Builds on': needs.filter((need) => !blockedBy.includes(need)),
    'Needed by': epic.tasks.filter((other) => other.needs.includes(id)).map((other) => other.id),
    'Part of': task.parent === null ? [] : [task.parent],
    'Made of': epic.tasks.filter(({ parent }) => parent === id).map((other) => other.id),
  }).filter(([, ids]) => ids.length > 0);
  return (
    <>
      <h2 class="prose scrollable">{title}</h2>
      <p class="quiet">
        <Pill tone={tone} words={LANES[lane]} /> {facts.join(' · ')}
      </p>
      {task.permissionDigest ? (
        <p class="prose scrollable" tabIndex={0}>
          {reason}
        </p>
      ) : (
        (noChange ?? reason) && <Reason text={withLocalTimes(noChange ?? reason)} />
      )}
      {tone === 'yours' && state !== 'in_progress' && <TaskActions epic={epic.id} task={task} />}
      <Flags flags={epic.flags.filter((flag) => flag.task === id)} />
      {related.map(([name, ids]) => (
        <p key={name} class="related buttons inline scrollable">
          <span class="quiet">{name}</span>
          {ids.map((other) => (
            <button key={other} class="button" disabled={!tones.has(other)} onClick={() => openTask(epic.id, other)}>
              <Icon tone={tones.get(other) ?? 'red'} /> {other}
            </button>
          ))}
        </p>
      ))}
    </>
  );
}
