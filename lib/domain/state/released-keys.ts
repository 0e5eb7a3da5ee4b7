// Fleet 0.1.0 stored its journal, histories and files under other names. No present key has one of those.
const RENAMED = new Map([
  ['project', 'instanceId'],
  ['strikes', 'retryCounts'],
  ['setback', 'lastFailure'],
  ['brief', 'promptInput'],
  ['desk', 'inbox'],
  ['mirror', 'journal'],
  ['luggage', 'inputs'],
  ['legs', 'dispatches'],
]);

/** Converts a value that 0.1.0 stored. One that is converted already stays as it is. */
export function withPresentKeys<T>(value: unknown): T {
  if (Array.isArray(value)) return value.map(withPresentKeys) as T;
  if (typeof value !== 'object' || value === null) return value as T;
  const entries = Object.entries(value).map(([key, inner]) =>
    key === 'kind' && inner === 'halted' ? [key, 'needs_user'] : [RENAMED.get(key) ?? key, withPresentKeys(inner)],
  );
  return Object.fromEntries(entries) as T;
}
