// An epic in five figures: how far it is, what runs, what does not, what it has cost and how long it has taken.
import type { ComponentChildren, VNode } from 'preact';
import { cost, spending, ticking, tokens } from '../../../lib/client/text/units.ts';
import { isWaitingOrClosed } from '../../../lib/domain/records.ts';
import { plural } from '../../../lib/text/format.ts';
import type { EpicPage, Tone } from '../api.ts';
import { Checks } from './checks.tsx';
import { ActionButton, Flags, Pill, Since, STATES, WorkflowLink } from './components.tsx';

const PROGRESS: Tone[] = ['done', 'running', 'yours', 'ready', 'blocked'];

export function Heading({ epic }: { epic: EpicPage }): VNode {
  const { id, state, spend, closedAt, timeline } = epic;
  const tasks = epic.tasks.filter((task) => !task.feature && task.state !== 'dropped');
  const count = (tone: Tone): number => tasks.filter((task) => task.tone === tone).length;
  const landing = tasks.filter(({ work }) => work?.step === 'barrier').length;
  const startedAt = Date.parse(epic.startedAt);
  const sentBack = timeline.runs.filter(({ outcome }) => ['failed', 'conflict', 'bisect'].includes(outcome)).length;
  const byRole = Object.entries(epic.spendByRole).map(([role, usage]) => `${role}: ${spending(usage)}`);
  return (
    <header class="heading">
      <div class="title inline">
        <h1 title={epic.headline}>{epic.headline}</h1>
        <Pill {...STATES[state]} />
        <WorkflowLink url={epic.workflowUrl} />
        {!isWaitingOrClosed(state) && <ActionButton label="Pause" action={{ type: 'pause', epic: id }} />}
      </div>
      <p class="prose quiet scrollable">
        <code>
          {epic.branch} → {epic.base}
        </code>
        {epic.reason}
      </p>
      <Checks {...epic} />
      <Flags flags={epic.flags} />
      <dl class="figures">
        <Figure name="Done" value={count('done')} beside={`of ${plural(tasks.length, 'task')}`}>
          <div class="progress" aria-hidden="true">
            {PROGRESS.filter(count).map((tone) => (
              <span key={tone} class={tone} style={{ flexGrow: count(tone) }} />
            ))}
          </div>
        </Figure>
        <Figure name="Running" value={count('running') - landing} beside={`of ${plural(epic.concurrency, 'slot')}`}>
          {landing} at the barrier, {count('ready')} ready
        </Figure>
        <Figure name="Blocked" value={count('blocked')}>
          {count('yours')} waiting for you
        </Figure>
        <Figure name="Spent" value={spend.usd === null ? '–' : cost(spend)} title={byRole.join('\n')}>
          {spend.tokens > 0 ? tokens(spend) : 'no usage reported'}
        </Figure>
        <Figure name="Time" value={closedAt ? ticking(closedAt - startedAt) : <Since at={startedAt} />}>
          {plural(epic.wave, 'wave')}, {plural(sentBack, 'attempt')} sent back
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
