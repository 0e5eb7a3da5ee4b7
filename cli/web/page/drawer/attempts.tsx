import type { VNode } from 'preact';
import { clockTime, duration } from '../../../../lib/client/text/units.ts';
import type { NodePage } from '../../api.ts';
import { Pill, Since, WorkflowLink } from '../components.tsx';
import { describeSpans, OUTCOMES } from '../timeline/outcomes.ts';

export function Attempts({ runs }: Pick<NodePage, 'runs'>): VNode {
  return (
    <div class="scrolls" tabIndex={0}>
      {runs.length === 0 && <p class="quiet">It has had no attempt.</p>}
      {runs.toReversed().map((run) => (
        <article key={run.from} class="attempt">
          <div class="title inline">
            <h3>
              Attempt {run.attempt}
              {run.part > 1 && ', continued'}
            </h3>
            <Pill {...OUTCOMES[run.outcome]} />
            <WorkflowLink url={run.workflowUrl} />
          </div>
          <p class="quiet">
            {run.agent}, from {clockTime(run.from)}, for{' '}
            {run.to ? duration(run.to - run.from) : <Since at={run.from} />}
            {run.spans.length > 0 && `: ${describeSpans(run)}`}
          </p>
          {run.repairs.map(({ round, gate, reason }) => (
            <details key={round}>
              <summary>
                Repair round {round}, after a red {gate} gate
              </summary>
              <pre class="inset">{reason}</pre>
            </details>
          ))}
          {run.reason && <pre class="inset">{run.reason}</pre>}
        </article>
      ))}
    </div>
  );
}
