import type { VNode } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';
import { duration } from '../../../../lib/client/text/units.ts';
import type { NodePage } from '../../node-page.ts';
import { Pill, Since, When, WorkflowLink } from '../components.tsx';
import { describeSpans, OUTCOMES } from '../timeline/outcomes.ts';
import { Reason } from './output.tsx';

interface AttemptsProps extends Pick<NodePage, 'runs'> {
  chosen?: number;
  /** Nothing works on the unfinished one now. */
  isWaiting: boolean;
}

export function Attempts({ runs, chosen, isWaiting }: AttemptsProps): VNode {
  const self = useRef<HTMLDivElement>(null);
  useLayoutEffect(
    () => self.current?.querySelector('[aria-current=true]')?.scrollIntoView({ block: 'nearest' }),
    [chosen],
  );
  return (
    <div class="scrolls" tabIndex={0} ref={self}>
      {runs.length === 0 && <p class="quiet">It has had no attempt.</p>}
      {runs.toReversed().map((run) => (
        <article key={run.from} class="attempt" aria-current={run.attempt === chosen}>
          <div class="title inline">
            <h3>
              Attempt {run.attempt}
              {run.part > 1 && ', continued'}
            </h3>
            {isWaiting && !run.to ? <Pill tone="blocked" words="Waiting" /> : <Pill {...OUTCOMES[run.outcome]} />}
            <WorkflowLink url={run.workflowUrl} />
          </div>
          <p class="quiet">
            {run.agent}, from <When at={run.from} />, for{' '}
            {run.to ? duration(run.to - run.from) : <Since at={run.from} />}
            {run.spans.length > 0 && `: ${describeSpans(run)}`}
          </p>
          {run.repairs.map(({ round, gate, reason }) => (
            <details key={round}>
              <summary>
                Repair round {round}, after a red {gate} gate
              </summary>
              <Reason text={reason} />
            </details>
          ))}
          {run.reason && <Reason text={run.reason} />}
        </article>
      ))}
    </div>
  );
}
