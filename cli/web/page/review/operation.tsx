import type { VNode } from 'preact';
import type { Operation } from '../../operations.ts';
import { useLive } from '../client.ts';
import { Icon, Since } from '../components.tsx';

/** The latest merge, push, sync or revert that was asked of this `fleet ui`. */
export const useOperation = (epic: string): Operation | undefined =>
  useLive<Operation | null>('operation', { id: epic }).data ?? undefined;

export function OperationStatus({ doing, from, progress, end }: Operation): VNode {
  const tone = end ? (end.isDone ? 'done' : 'red') : 'running';
  return (
    <div class={`operation notice ${tone}`}>
      <p class="prose">
        <Icon tone={tone} /> <span role="status">{end?.text ?? `${doing}…`}</span> {!end && <Since at={from} />}
      </p>
      {progress.map((line) => (
        <p class="prose quiet">{line}</p>
      ))}
    </div>
  );
}
