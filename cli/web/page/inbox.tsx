// Everything that waits for the user, each with the actions that resolve it.
import { type ComponentChildren, Fragment, type VNode } from 'preact';
import { withLocalTimes } from '../../../lib/client/text/units.ts';
import { holdIn } from '../../../lib/config/importers/hold.ts';
import { taskNode } from '../../../lib/domain/ids.ts';
import { plural } from '../../../lib/text/format.ts';
import type { TaskCard } from '../api.ts';
import type { NodePage } from '../node-page.ts';
import type { InboxItem } from '../overview.ts';
import { useLive } from './client.ts';
import { ActionButton, type Colour, Command, CopyButton, Pill, Problem, STATES, When } from './components.tsx';
import { MessageBox } from './conversation.tsx';
import { Reason } from './drawer/output.tsx';
import { nounFor, useReplaced } from './framing.tsx';
import { Question } from './question.tsx';
import { resumeButtons } from './resume.tsx';
import { goTo, type Route, toNode, toTask } from './route.ts';

const SPEC_POLL_MS = 10_000;

type ItemOf<K> = { item: Extract<InboxItem, { kind: K }> };

export function Inbox({ items }: { items: InboxItem[] }): VNode {
  return (
    <section class="stack" aria-label="Needs you">
      <h2 class="label" aria-live="polite">
        Needs you {items.length > 0 && <span class="count yours">{items.length}</span>}
      </h2>
      {items.length === 0 && <p class="placeholder quiet">Nothing is waiting for you.</p>}
      {items.map((item) => (
        <Fragment key={item.key}>{itemFor(item)}</Fragment>
      ))}
    </section>
  );
}

function itemFor(item: InboxItem): VNode {
  switch (item.kind) {
    case 'ask':
      return (
        <Item what="Question" who={item.ask.node} to={toNode(item.ask.node)}>
          <Question ask={item.ask} />
        </Item>
      );
    case 'framing':
      return <FramingItem item={item} />;
    case 'epic':
      return <EpicItem item={item} />;
    case 'task':
      return <TaskItem item={item} />;
    case 'node':
      return <NodeItem item={item} />;
    case 'undelivered':
      return <UndeliveredItem item={item} />;
    case 'more':
      return (
        <button class="button wide" onClick={() => goTo({ epic: item.epic, view: 'board' })}>
          {plural(item.tasks, 'more task')} in {item.epic}
        </button>
      );
  }
}

interface ItemProps {
  what: string;
  who: string;
  to: Route;
  tone?: Colour;
  children: ComponentChildren;
}

function Item({ what, who, to, tone = 'yours', children }: ItemProps): VNode {
  return (
    <article class={`item ${tone}`} aria-label={`${what}: ${who}`}>
      <header>
        <span>{what}</span>
        <button class="link truncate" onClick={() => goTo(to)}>
          {who}
        </button>
      </header>
      {children}
    </article>
  );
}

/** Leads to where the whole of it can be read, and decided. */
const Open = ({ label, to }: { label: string; to: Route }): VNode => (
  <button class="button primary" onClick={() => goTo(to)}>
    {label}
  </button>
);

const Dismiss = ({ item }: { item: InboxItem }): VNode => (
  <ActionButton label="Dismiss" action={{ type: 'seen', dismissed: [item.key] }} />
);

function FramingItem({ item }: ItemOf<'framing'>): VNode {
  const { epic, summary, decisions, checks } = item;
  const [isReplaced] = useReplaced(item);
  return (
    <Item what={nounFor(item)} who={epic} to={{ epic }}>
      {isReplaced && (
        <p>
          <Pill tone="yours" words="New" /> It replaces the one that you read.
        </p>
      )}
      <p class="prose clamped">{summary}</p>
      <p class="quiet">
        {plural(decisions.length, 'decision')}, {plural(checks.length, 'check')}
      </p>
      <Open label="Read and decide" to={{ epic, view: 'framing' }} />
    </Item>
  );
}

function TaskItem({ item: { epic, task } }: ItemOf<'task'>): VNode {
  const { id, title, note, reason, permissionDigest } = task;
  return (
    <Item what="Task" who={taskNode(epic, id)} to={toTask(epic, id)}>
      <p class="prose">
        {title} <span class="quiet">· {note}</span>
      </p>
      {reason && <Reason text={withLocalTimes(reason)} />}
      {permissionDigest ? (
        <Open label="Read the change" to={toTask(epic, id)} />
      ) : (
        <TaskActions epic={epic} task={task} />
      )}
    </Item>
  );
}

function EpicItem({ item }: ItemOf<'epic'>): VNode {
  const { epic, state, reason, notes } = item;
  const { tone, words } = STATES[state];
  return (
    <Item what={words} who={epic} to={{ epic }} tone={tone}>
      <Reason text={withLocalTimes(reason)} />
      {notes.length > 0 && (
        <ul class="prose quiet scrollable" tabIndex={0}>
          {notes.map((note) => (
            <li>{note}</li>
          ))}
        </ul>
      )}
      <NextStep item={item} />
    </Item>
  );
}

function NextStep({ item }: ItemOf<'epic'>): VNode | null {
  const { epic, state, next } = item;
  if (state === 'awaiting_merge') return <Open label="Review and merge" to={{ epic, view: 'review' }} />;
  if (state === 'failed') {
    return (
      <>
        <p class="prose">{next}</p>
        <Dismiss item={item} />
      </>
    );
  }
  const buttons = resumeButtons(epic, state, next);
  if (buttons.length > 0) return <div class="buttons">{buttons}</div>;
  return next ? <Command text={next} /> : null;
}

function NodeItem({ item }: ItemOf<'node'>): VNode {
  const { id, state, reason } = item;
  const hasFailed = state === 'failed';
  return (
    <Item what={hasFailed ? 'Failed' : 'Blocked'} who={id} to={{ node: id }} tone={STATES[state].tone}>
      <Reason text={withLocalTimes(reason)} />
      {hasFailed ? <Dismiss item={item} /> : <MessageBox node={id} />}
    </Item>
  );
}

function UndeliveredItem({ item }: ItemOf<'undelivered'>): VNode {
  const { node, text, from, at } = item.message;
  return (
    <Item what="Not delivered" who={node} to={toNode(node)} tone="red">
      <p class="quiet">
        Its agent never saw this message from {from === 'person' ? 'you' : from} (<When at={Date.parse(at)} />
        ):
      </p>
      <p class="prose inset scrollable" tabIndex={0}>
        {text}
      </p>
      <div class="buttons">
        <Dismiss item={item} />
        <CopyButton text={text} />
      </div>
    </Item>
  );
}

const toEdit = (epic: string, task: string): Route => ({ ...toTask(epic, task), tab: 'edit' });

interface TaskActionsProps {
  epic: string;
  task: TaskCard;
}

/** What the user can do about a task that has been left for them. A permission is decided beside its diff. */
export function TaskActions({ epic, task }: TaskActionsProps): VNode | null {
  if (task.permissionDigest) return null;
  if (task.blockedBy.length > 0) return <Open label="Edit what it needs" to={toEdit(epic, task.id)} />;
  return task.isHeld ? <HeldActions epic={epic} task={task} /> : <ReadyActions epic={epic} task={task} />;
}

/** Offers nothing until it can say why the task is held: somebody else may be at work on it. */
function HeldActions({ epic, task }: TaskActionsProps): VNode {
  const { data, failure } = useLive<NodePage>('node', { id: taskNode(epic, task.id) }, SPEC_POLL_MS);
  if (!data) return <Problem failure={failure} />;
  const hold = holdIn(data.spec ?? '');
  return (
    <>
      {hold && <p class="prose">{hold.reason}</p>}
      <ReadyActions epic={epic} task={{ ...task, hasSpec: !hold?.isBare }} />
    </>
  );
}

function ReadyActions({ epic, task: { id, hasSpec } }: TaskActionsProps): VNode {
  if (!hasSpec) return <Open label="Write its spec" to={toEdit(epic, id)} />;
  return (
    <>
      <ActionButton label="Hand it to the fleet" action={{ type: 'task_ready', epic, task: id }} />
      <p class="quiet">Or commit it yourself on a branch, and then:</p>
      <Command text={`fleet task done ${epic} ${id} --from BRANCH`} />
    </>
  );
}
