import type { VNode } from 'preact';
import { isWaitingOrClosed } from '../../../../lib/domain/records.ts';
import type { EpicPage } from '../../api.ts';
import { ActionButton } from '../components.tsx';

export function EpicActions({ epic }: { epic: EpicPage }): VNode | null {
  return isWaitingOrClosed(epic.state) ? null : (
    <ActionButton label="Pause" action={{ type: 'pause', epic: epic.id }} />
  );
}
