import { upsertSearchAttributes } from '@temporalio/workflow';
import { labels } from '../../lib/domain/ids.ts';

export function labelState(state: string): void {
  upsertSearchAttributes(labels({ FleetState: state }));
}
