// Everything that waits for the user, each with the actions that resolve it.
import type { ComponentChildren, VNode } from 'preact';
import { holdIn } from '../../../lib/config/importers/hold.ts';
import { parseTaskNode, taskNode } from '../../../lib/domain/ids.ts';
import type { Ask } from '../../../lib/domain/messages.ts';
import { plural } from '../../../lib/text/format.ts';
import type { Action, NodePage, TaskCard } from '../api.ts';
import type { InboxItem } from '../overview.ts';
import { useLive } from './client.ts';
import { ActionButton, type Colour, Command, Decision, Problem, STATES } from './components.tsx';
import { Question } from './question.tsx';
import { go, type Route, toTask } from './route.ts';

const SPEC_POLL_MS = 10_000;

type ItemOf<K> = Extract<InboxItem, { kind: K }>;

export function Inbox({ items }: { items: InboxItem[] }): VNode {
  return (
    <section aria-label="Needs you">
      <h2 aria-live="polite">Needs you {items.length > 0 && <span class="count yours">{items.length}</span>}</h2>
      {items.length === 0 && <p class="placeholder quiet">Nothing is waiting for you.</p>}
      {items.map(itemFor)}
    </section>
  );
}

/** Keys keep a half-typed answer with its own question when others come and go. */
function itemFor(item: InboxItem): VNode {
  switch (item.kind) {
    case 'ask':
      return <AskItem key={item.ask.token} ask={item.ask} />;
    case 'framing':
      return <FramingItem key={`${item.epic} ${item.digest}`} {...item} />;
    case 'epic':
      return <EpicItem key={`${item.epic} epic`} {...item} />;
    case 'task':
      return <TaskItem key={taskNode(item.epic, item.task.id)} {...item} />;
    case 'more':
      return (
        <button
          key={`${item.epic} more`}
          class="button wide"
          onClick={() => go({ epic: item.epic, view: 'board', node: undefined })}
        >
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
        <button class="link truncate" onClick={() => go({ node: undefined, ...to })}>
          {who}
        </button>
      </header>
      {children}
    </article>
  );
}

function AskItem({ ask }: { ask: Ask }): VNode {
  const { node } = ask;
  const named = parseTaskNode(node);
  return (
    <Item what="Question" who={node} to={named ? toTask(named.epic, named.task) : { node }}>
      <Question ask={ask} />
    </Item>
  );
}

function FramingItem({ epic, sections, digest }: ItemOf<'framing'>): VNode {
  const reject = (note: string): Action => ({ type: 'reject', epic, digest, note });
  return (
    <Item what="Framing" who={epic} to={{ epic }}>
      {sections.map(({ title, text }) => (
        <div key={title}>
          <h3 class="quiet">{title}</h3>
          <p class="prose">{text}</p>
        </div>
      ))}
      <Decision refuse="Ask for changes" label="What should change?" verb="Reject" actionFor={reject}>
        <ActionButton primary label="Approve" action={{ type: 'approve', epic, digest }} />
      </Decision>
    </Item>
  );
}

function TaskItem({ epic, task }: ItemOf<'task'>): VNode {
  const { id, title, note, reason, permissionDigest } = task;
  return (
    <Item what="Task" who={taskNode(epic, id)} to={toTask(epic, id)}>
      <p class="prose">
        {title} <span class="quiet">{note}.</span>
      </p>
      {reason && <p class={`prose quiet ${permissionDigest ? 'scrollable' : 'clamped'}`}>{reason}</p>}
      <TaskActions epic={epic} task={task} />
    </Item>
  );
}

function EpicItem({ epic, state, reason, notes, next }: ItemOf<'epic'>): VNode {
  const { tone, words } = STATES[state];
  const resume = `fleet resume ${epic}`;
  const fixable = next === `${resume} --fix`;
  return (
    <Item what={words} who={epic} to={{ epic }} tone={tone}>
      <p class="prose scrollable">{reason}</p>
      {notes.length > 0 && (
        <ul class="prose quiet scrollable">
          {notes.map((note) => (
            <li>{note}</li>
          ))}
        </ul>
      )}
      {next === resume || fixable ? (
        <div class="buttons">
          {fixable && <ActionButton label="Fix the objections" action={{ type: 'resume', epic, fix: true }} />}
          <ActionButton label={state === 'paused' ? 'Resume' : 'Ask again'} action={{ type: 'resume', epic }} />
        </div>
      ) : (
        next && <Command text={next} />
      )}
    </Item>
  );
}

interface TaskActionsProps {
  epic: string;
  task: TaskCard;
}

/** What the user can do about a task that has been left for them. */
export function TaskActions({ epic, task }: TaskActionsProps): VNode {
  if (task.permissionDigest) return <Permission epic={epic} task={task.id} digest={task.permissionDigest} />;
  if (task.blockedBy.length > 0) return <Command text={`fleet task edit ${epic} ${task.id} --needs TASK`} />;
  return task.isHeld ? <HeldActions epic={epic} task={task} /> : <ReadyActions epic={epic} task={task} />;
}

function Permission(change: { epic: string; task: string; digest: string }): VNode {
  const command = (verb: string): string => `fleet ${verb} ${change.epic} ${change.task}`;
  const deny = (note: string): Action => ({ type: 'task_deny', ...change, note });
  return (
    <>
      <Command text={command('diff')} />
      <Decision refuse="Deny" label="What should it do instead?" verb="Send back" actionFor={deny}>
        <ActionButton label="Allow" action={{ type: 'task_allow', ...change }} />
      </Decision>
      <p class="quiet">
        Or in a terminal: <code>{command('allow')}</code>, or <code>{command('deny')}</code>
      </p>
    </>
  );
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
  if (!hasSpec) return <Command text={`fleet task edit ${epic} ${id} --spec TEXT`} />;
  return (
    <>
      <ActionButton label="Hand it to the fleet" action={{ type: 'task_ready', epic, task: id }} />
      <p class="quiet">Or commit it yourself on a branch, and then:</p>
      <Command text={`fleet task done ${epic} ${id} --from BRANCH`} />
    </>
  );
}
