// A finding is judged by running its repro. Only one that has none, or one that cannot run, is put to a vote.
import type { Finding } from '../../../lib/domain/epic/reviews.ts';
import type { Job } from '../../../lib/domain/job.ts';
import { activities } from '../../shared/activities.ts';

/**
 * @param vote Asks models whether the finding with this index holds.
 * @returns Those that are confirmed. One keeps its repro only if that is what confirmed it.
 */
export async function confirmFindings(
  findings: Finding[],
  { job, commit }: { job: Job; commit: string },
  vote: (index: number) => Promise<boolean>,
): Promise<Finding[]> {
  const confirmed: Finding[] = [];
  for (const [index, finding] of findings.entries()) {
    const { repro: script, title } = finding;
    // A folder of its own gives each a clean workspace, whatever the one before has left.
    const step = { ...job, folder: `${job.folder}/repro-${index + 1}`, name: 'repro' };
    const [result] = script
      ? await activities(`Reproduce: ${title}`).runChecks({ step, commit }, [{ name: 'repro', script }])
      : [];
    if (!result?.answered) {
      if (await vote(index)) confirmed.push({ ...finding, repro: undefined });
    } else if (result.failure) confirmed.push(finding);
  }
  return confirmed;
}
