import type { VNode } from 'preact';
import type { EpicPage } from '../../api.ts';
import { Flags } from '../components.tsx';

export function Review({ epic }: { epic: EpicPage }): VNode {
  return (
    <section class="review" aria-label="Review">
      <Flags flags={epic.flags} />
    </section>
  );
}
