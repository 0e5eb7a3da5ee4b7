// `fleet verify`: setup, the gates and the checks on the epic's head, in a fresh copy and with no model.
import { epicBranch } from '../domain/ids.ts';
import type { EpicRecord } from '../domain/records.ts';
import { runCold } from '../gates/cold.ts';
import type { ClientContext } from './context.ts';
import { checkoutOf } from './read-base.ts';
import { withEpicCopy } from './scratch-worker.ts';
import { type EvidenceRow, evidenceRows } from './text/evidence.ts';

export interface Verification {
  commit: string;
  green: boolean;
  rows: (EvidenceRow & { ms?: number; failure?: string })[];
}

export async function verifyEpic({ root, callbacks }: ClientContext, recorded: EpicRecord): Promise<Verification> {
  // Commits that a person has added count too, though the epic has yet to adopt them.
  const moved = await checkoutOf(root, recorded).moved(epicBranch(recorded.id), recorded.head);
  const epic = moved?.ahead ? { ...recorded, head: moved.tip } : recorded;
  callbacks.progress('Running setup, the gates and the checks in a fresh copy.');
  return withEpicCopy(root, epic, async (worker, job) => {
    const { head: commit, base, checks = [] } = epic;
    for (const { script } of checks) await worker.root.blobs.put(root.blobs.get(script));
    const scripts = checks.map(({ id, script }) => ({ name: `check ${id}`, script }));
    const request = { step: { ...job, name: 'verify' }, commit, since: base.commit, checks: scripts, keepGoing: true };
    const results = await worker.run(request.step, (context) => runCold(context, request));
    const rows = evidenceRows(epic).map((row): Verification['rows'][number] => {
      const { ms, failure } = results.find(({ name }) => name === row.name) ?? {};
      return { ...row, result: ms === undefined ? 'not run' : failure ? 'red' : 'green', ms, failure };
    });
    return { commit, green: rows.every(({ result }) => result === 'green'), rows };
  });
}
