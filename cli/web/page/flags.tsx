import type { VNode } from 'preact';
import { flagDetail, flagLine } from '../../../lib/client/text/flags.ts';
import type { Flag } from '../../../lib/domain/attempt/flags.ts';
import { Sign } from './components.tsx';

/** Changes that have landed, and that a person accepts at the merge. Each opens to show its detail. */
export function Flags({ flags }: { flags: Flag[] }): VNode | null {
  return flags.length > 0 ? (
    <section class="flags prose" aria-label="Flags">
      {flags.map((flag) => (
        <details>
          <summary>
            <Sign tone="yours" /> {flagLine(flag)}
          </summary>
          <pre>{flagDetail(flag)}</pre>
        </details>
      ))}
    </section>
  ) : null;
}
