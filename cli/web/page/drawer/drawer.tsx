// All about one task or spawned node, and a box to write to it.
import type { VNode } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import { hasSpent, spending } from '../../../../lib/client/text/units.ts';
import type { Action, EpicPage, NodePage, TaskCard } from '../../api.ts';
import { useLive } from '../client.ts';
import { Choice, Composer, Flags, Pill, Problem, Icon, TONES, WorkflowLink } from '../components.tsx';
import { TaskActions } from '../inbox.tsx';
import { go, toTask } from '../route.ts';
import { Attempts } from './attempts.tsx';
import { Diff, Logs } from './output.tsx';

interface DrawerProps {
  epic: EpicPage;
  task: TaskCard;
}

const close = (): void => go({ node: undefined });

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
      {page && (of ? <Tabs id={id} task={of.task} page={page} /> : <Logs id={id} />)}
      {page && <Conversation id={id} page={page} />}
    </section>
  );
}

function TaskSummary({ epic, task }: DrawerProps): VNode {
  const { id, title, tone, note, reason, mode, spend, needs, blockedBy, state, noChange } = task;
  const facts = [note !== tone && note, mode, hasSpent(spend) && spending(spend)].filter(Boolean);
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
        <Pill tone={tone} words={TONES[tone]} /> {facts.join(' · ')}
      </p>
      {(noChange ?? reason) && <p class="prose scrollable">{noChange ?? reason}</p>}
      {tone === 'yours' && (state !== 'in_progress' || task.permissionDigest) && (
        <TaskActions epic={epic.id} task={task} />
      )}
      <Flags flags={epic.flags.filter((flag) => flag.task === id)} />
      {related.map(([name, ids]) => (
        <p key={name} class="related buttons inline scrollable">
          <span class="quiet">{name}</span>
          {ids.map((other) => (
            <button key={other} class="button" disabled={!tones.has(other)} onClick={() => go(toTask(epic.id, other))}>
              <Icon tone={tones.get(other) ?? 'red'} /> {other}
            </button>
          ))}
        </p>
      ))}
    </>
  );
}

function Tabs({ id, task, page }: { id: string; task: TaskCard; page: NodePage }): VNode {
  const [tab, setTab] = useState(task.permissionDigest ? 'diff' : task.tone === 'running' ? 'log' : 'spec');
  const [chosen, setChosen] = useState<number>();
  const attempt = chosen ?? (task.attempts || undefined);
  const numbers = Array.from({ length: task.attempts }, (_, index) => index + 1);
  return (
    <>
      <nav>
        <Choice label="Show" options={['spec', 'attempts', 'log', 'diff']} chosen={tab} choose={setTab} />
        {task.attempts > 1 && (tab === 'log' || tab === 'diff') && (
          <select
            aria-label="Attempt"
            value={chosen ?? ''}
            onChange={(event) => setChosen(Number(event.currentTarget.value) || undefined)}
          >
            <option value="">Latest</option>
            {numbers.map((number) => (
              <option value={number}>Attempt {number}</option>
            ))}
          </select>
        )}
      </nav>
      {tab === 'spec' && (
        <div class="scrolls" tabIndex={0}>
          <p class="prose">{page.spec ?? 'It has no spec.'}</p>
          {page.scope.length > 0 && (
            <p class="quiet prose">
              Scope: <code>{page.scope.join(', ')}</code>
            </p>
          )}
        </div>
      )}
      {tab === 'attempts' && <Attempts runs={page.runs} />}
      {tab === 'log' && <Logs id={id} attempt={attempt} />}
      {tab === 'diff' && <Diff id={id} attempt={chosen} />}
    </>
  );
}

function Conversation({ id, page: { messages, closed } }: { id: string; page: NodePage }): VNode {
  const send = (text: string): Action => ({ type: 'inject', node: id, text });
  return (
    <footer>
      <ol class="messages" aria-label="Messages">
        {messages.toReversed().map(({ id: key, text, from, state, tier }) => (
          <li key={key} class="inset">
            <p class="prose">{text}</p>
            <small class="quiet">
              {from === 'person' ? 'you' : from} · {state} · tier {tier}
            </small>
          </li>
        ))}
      </ol>
      {closed ? (
        <p class="quiet">{closed}</p>
      ) : (
        <Composer label="Send its agent a message" verb="Send" actionFor={send} />
      )}
    </footer>
  );
}
