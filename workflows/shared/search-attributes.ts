import { defineSearchAttributeKey, type SearchAttributePair } from '@temporalio/common';
import { upsertSearchAttributes } from '@temporalio/workflow';
import type { SearchAttribute } from '../../lib/domain/ids.ts';

export function labels(values: Partial<Record<SearchAttribute, string>>): SearchAttributePair[] {
  return Object.entries(values).flatMap(([name, value]) =>
    value === undefined ? [] : { key: defineSearchAttributeKey(name, 'KEYWORD'), value },
  );
}

export function labelState(state: string): void {
  upsertSearchAttributes(labels({ FleetState: state }));
}
