import type { VNode } from 'preact';
import { remarkOn } from '../../../lib/client/text/evidence.ts';
import type { EpicPage } from '../api.ts';
import { type Colour, Pill } from './components.tsx';

const RESULTS: Record<string, Colour> = { green: 'done', red: 'red' };

/** Whether the goal is met: each check with its command, and what the verifier saw. */
export function Checks({ checks, votes, open }: Pick<EpicPage, 'checks' | 'votes'> & { open?: boolean }): VNode | null {
  const verified = votes.filter(({ evidence }) => evidence);
  return checks.length + verified.length > 0 ? (
    <section class="flags prose" aria-label="Checks">
      {checks.map((check) => (
        <details key={check.id} open={open}>
          <summary>
            <Pill tone={RESULTS[check.now ?? ''] ?? 'ready'} words={check.now ?? 'not run'} /> {check.id}:{' '}
            {remarkOn(check)}
          </summary>
          <pre>{check.run}</pre>
          {Object.entries(check.files ?? {}).map(([path, text]) => (
            <pre key={path}>{`with ${path}:\n${text}`}</pre>
          ))}
        </details>
      ))}
      {verified.map(({ reviewer, approve, reason, evidence }, index) => (
        <details key={index}>
          <summary>
            <Pill tone={approve ? 'done' : 'red'} words={approve ? 'yes' : 'no'} /> {reviewer}: {reason}
          </summary>
          <pre>Its screenshots and logs: {evidence}</pre>
        </details>
      ))}
    </section>
  ) : null;
}
