// The table that says what an epic's head has passed. `fleet verify`, the merge and the pull request all show it.
import { waveGates } from '../../domain/policy.ts';
import type { EpicRecord } from '../../domain/records.ts';

export interface EvidenceRow {
  /** `setup`, a gate, or `check ID`. */
  name: string;
  result: 'green' | 'red' | 'not run';
  /** For a check. */
  about?: string;
  onBase?: 'green' | 'red';
}

/** The branch moves only to green commits, so the gates are green on any head but a red base. */
export function evidenceRows({ policy, checks = [], head, base }: EpicRecord): EvidenceRow[] {
  const gates = [...(policy.has.setup ? ['setup'] : []), ...waveGates(policy)];
  return [
    ...gates.map((name): EvidenceRow => ({ name, result: head === base.commit ? 'not run' : 'green' })),
    ...checks.map(({ id, about, onBase, now }): EvidenceRow => ({
      name: `check ${id}`,
      result: now ?? 'not run',
      about,
      onBase,
    })),
  ];
}

/** What a check is about, and whether it shows anything that the epic did. */
export const remarkOn = ({ about, onBase }: { about?: string; onBase?: string | null }): string =>
  [
    about,
    onBase === 'red' && '(red on the base)',
    onBase === 'green' && '(green on the base too, so it proves nothing new)',
  ]
    .filter(Boolean)
    .join(' ');

export function evidenceTable(rows: EvidenceRow[]): string[] {
  const widthOf = (key: 'name' | 'result'): number => Math.max(...rows.map((row) => row[key].length));
  return rows.map((row) =>
    `${row.result.padEnd(widthOf('result'))}  ${row.name.padEnd(widthOf('name'))}  ${remarkOn(row)}`.trimEnd(),
  );
}
