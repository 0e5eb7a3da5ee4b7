// An epic in five figures: how far it is, what runs, what does not, what it has cost and how long it has taken.
import type { ComponentChildren, VNode } from 'preact';
import { cost, spending, ticking, tokens } from '../../../lib/client/text/units.ts';
import { isWaitingOrClosed } from '../../../lib/domain/records.ts';
import { groupBy } from '../../../lib/group-by.ts';
import { plural } from '../../../lib/text/format.ts';
import type { EpicPage, LaneName } from '../api.ts';
import { Checks } from './checks.tsx';
import { Flags, Pill, Since, STATES, WorkflowLink } from './components.tsx';
import { EpicActions } from './review/epic-actions.tsx';

const PROGRESS: LaneName[] = ['done', 'running', 'yours', 'ready', 'waiting', 'blocked'];
const UNSUPERVISED = { tone: 'blocked', words: 'Waits for a supervisor' } as const;

/** @param withEvidence Whether to list checks and flags, which some views show themselves. */
export function Heading({ epic, withEvidence }: { epic: EpicPage; withEvidence: boolean }): VNode {
  const { state, spend, closedAt, timeline } = epic;
  const tasks = epic.tasks.filter((task) => !task.feature && task.state !== 'dropped');
  const byLane = groupBy(tasks, ({ lane }) => [lane]);
  const count = (lane: LaneName): number => byLane.get(lane)?.length ?? 0;
  const landing = tasks.filter(({ work }) => work?.step === 'barrier').length;
  const others = Object.entries({ waiting: count('waiting'), ready: count('ready') });
  const startedAt = Date.parse(epic.startedAt);
  const sentBack = timeline.runs.filter(({ outcome }) => ['failed', 'conflict', 'bisect'].includes(outcome)).length;
  const byRole = Object.entries(epic.spendByRole).map(([role, usage]) => `${role}: ${spending(usage)}`);
  return (
    <header class="heading">
      <div class="title inline">
        <h1 title={epic.headline}>{epic.headline}</h1>
        <Pill {...(epic.isSupervised || isWaitingOrClosed(state) ? STATES[state] : UNSUPERVISED)} />
        <WorkflowLink url={epic.workflowUrl} />
        <EpicActions epic={epic} />
      </div>
      <p class="prose quiet scrollable" tabIndex={0}>
        <code>
          {epic.branch} → {epic.base}
        </code>
        {epic.reason}
      </p>
      {withEvidence && <Checks checks={epic.checks} votes={epic.votes} />}
      {withEvidence && <Flags flags={epic.flags} />}
      <dl class="figures">
        <Figure name="Done" value={count('done')} beside={`of ${plural(tasks.length, 'task')}`}>
          <div class="progress" aria-hidden="true">
            {PROGRESS.filter(count).map((lane) => (
              <span key={lane} class={lane} style={{ flexGrow: count(lane) }} />
            ))}
          </div>
        </Figure>
        <Figure name="Running" value={count('running')} beside={landing > 0 ? `(${landing} at the barrier)` : ''}>
          {others.flatMap(([words, n]) => (n > 0 ? `${n} ${words}` : [])).join(', ') || 'none ready'}
        </Figure>
        <Figure name="Blocked" value={count('blocked')}>
          and {count('yours')} waiting for you
        </Figure>
        <Figure name="Spent" value={spend.usd === null ? '–' : cost(spend)} title={byRole.join('\n')}>
          {spend.tokens > 0 ? tokens(spend) : 'no usage reported'}
        </Figure>
        <Figure name="Time" value={closedAt ? ticking(closedAt - startedAt) : <Since at={startedAt} />}>
          {plural(epic.wave, 'wave')}, {sentBack} sent back
        </Figure>
      </dl>
    </header>
  );
}

interface FigureProps {
  name: string;
  value: ComponentChildren;
  beside?: string;
  title?: string;
  children: ComponentChildren;
}

function Figure({ name, value, beside, title, children }: FigureProps): VNode {
  return (
    <div class="panel quiet" title={title}>
      <dt>{name}</dt>
      <dd>
        <strong>{value}</strong> {beside}
      </dd>
      <dd>{children}</dd>
    </div>
  );
}
