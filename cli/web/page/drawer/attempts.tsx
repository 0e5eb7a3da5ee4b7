import type { VNode } from 'preact';
import { duration } from '../../../render/units.ts';
import type { NodePage } from '../../api.ts';
import { clockTime, Pill, Since, WorkflowLink } from '../parts.tsx';
import { describeSpans, OUTCOMES } from '../timeline/leg.tsx';

export function Attempts({ legs }: Pick<NodePage, 'legs'>): VNode {
  return (
    <div class="scrolls" tabIndex={0}>
      {legs.length === 0 && <p class="quiet">It has had no attempt.</p>}
      {legs.toReversed().map((leg) => (
        <article key={leg.from} class="attempt">
          <div class="title">
            <h3>
              Attempt {leg.attempt}
              {leg.leg > 1 && ', continued'}
            </h3>
            <Pill {...OUTCOMES[leg.outcome]} />
            <span class="gap" />
            <WorkflowLink url={leg.workflowUrl} />
          </div>
          <p class="quiet">
            {leg.agent}, from {clockTime(leg.from)}, for{' '}
            {leg.to ? duration(leg.to - leg.from) : <Since at={leg.from} />}
            {leg.spans.length > 0 && `: ${describeSpans(leg)}`}
          </p>
          {leg.repairs.map(({ round, gate, reason }) => (
            <details key={round}>
              <summary>
                Repair round {round}, after a red {gate} gate
              </summary>
              <pre>{reason}</pre>
            </details>
          ))}
          {leg.reason && <pre>{leg.reason}</pre>}
        </article>
      ))}
    </div>
  );
}
