// `fleet bisect`: which commit of the epic branch turned a command red.
import { gateActivities } from '../../activities/gates.ts';
import { render } from '../agents/prompts/render.ts';
import { parseChecks } from '../config/plan.ts';
import { shortCommit } from '../domain/ids.ts';
import type { EpicRecord } from '../domain/records.ts';
import { FleetError } from '../errors.ts';
import { storeScript } from '../root/specs.ts';
import { oneLine } from '../text/format.ts';
import type { ClientContext } from './context.ts';
import { withEpicCopy } from './scratch-worker.ts';
import { addFixUp } from './task-commands.ts';

export interface Culprit {
  /** Null for a merge of the base, or a commit of the user's own. */
  task: string | null;
  commit: string;
  subject: string;
  /** How the command fails there. */
  output: string;
}

/** The commit on which the command is red, and on whose parent it is green. */
export function bisectEpic(
  { root, journal, callbacks }: ClientContext,
  epic: EpicRecord,
  run: string,
): Promise<Culprit> {
  parseChecks([{ id: 'bisect', about: 'the command', run }]);
  return withEpicCopy(root, epic, async (worker, job) => {
    const { git } = (await worker.resources(job)).repository;
    const own = await git.list(
      'log',
      '-z',
      '--first-parent',
      '--reverse',
      '--format=%H',
      `${epic.base.commit}..${epic.head}`,
    );
    if (own.length === 0) throw new FleetError(`Nothing has landed on ${epic.id} yet.`);
    const commits = [await git.line('rev-parse', `${own[0]}^`), ...own];
    const checks = [{ name: 'The command', script: await storeScript(worker.root.blobs, { run }) }];
    const failures = new Map<number, string | undefined>();

    async function isGreen(index: number): Promise<boolean> {
      const commit = commits[index] as string;
      const [result] = await gateActivities(worker).runChecks({ step: { ...job, name: commit }, commit }, checks);
      callbacks.progress(`${shortCommit(commit)}: ${result?.failure ? 'red' : 'green'}`);
      failures.set(index, result?.failure);
      return !result?.failure;
    }

    let red = commits.length - 1;
    if (await isGreen(red))
      throw new FleetError(`The command is green on the head of ${epic.id}, so no task broke it.`);
    // A command that tries the epic's own feature is red on the base too, so halving could miss where it was green.
    const isGreenAtStart = await isGreen(0);
    let green = 0;
    while (red - green > 1) {
      const next = isGreenAtStart ? (green + red) >> 1 : red - 1;
      if (await isGreen(next)) green = next;
      else red = next;
    }
    if (failures.get(green))
      throw new FleetError(
        `The command is red on the base and on every commit since.\n${failures.get(commits.length - 1)}`,
      );

    const commit = commits[red] as string;
    const task = journal.list('task', epic.instanceId).find((each) => each.commit === commit)?.id ?? null;
    return {
      task,
      commit,
      subject: await git.line('log', '-1', '--format=%s', commit),
      output: failures.get(red) ?? '',
    };
  });
}

/** Opens a task whose check is the command. @returns Its id. */
export function openFixUp(context: ClientContext, epic: EpicRecord, check: string, culprit: Culprit): Promise<string> {
  const title = oneLine(`fix: what ${culprit.task ?? shortCommit(culprit.commit)} broke`, 100);
  const fields = { title, spec: render('bisect', { ...culprit }), check, mode: 'auto+' };
  return addFixUp(context, epic, fields);
}
