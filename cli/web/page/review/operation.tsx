import type { VNode } from 'preact';
import type { EpicOperation } from '../../operations.ts';
import { useLive } from '../client.ts';
import { Icon, Since } from '../components.tsx';

/** The latest merge, push, sync or revert that was asked of this `fleet ui`. */
export const useOperation = (epic: string): EpicOperation | undefined =>
  useLive<EpicOperation | null>('operation', { id: epic }).data ?? undefined;

export function OperationStatus({ doing, from, progress, end }: EpicOperation): VNode {
  const tone = end ? (end.isDone ? 'done' : 'red') : 'running';
  return (
    <div class={`operation notice ${tone}`}>
      {progress.map((line) => (
        <p class="prose quiet">{line}</p>
      ))}
      <p class="prose">
        <Icon tone={tone} /> <span role="status">{end?.text ?? `${doing}…`}</span> {!end && <Since at={from} />}
      </p>
    </div>
  );
}
