// A supervisor that stops can leave the journal a moment behind. The epic branch still says what has landed.
import { epicBranch } from '../../domain/ids.ts';
import type { EpicRecord } from '../../domain/records.ts';
import type { Root } from '../../root/root.ts';
import { checkoutOf } from '../read-base.ts';
import type { EpicView } from './epic-view.ts';

export async function showUnrecordedLandings(root: Root, epic: EpicRecord, view: EpicView): Promise<void> {
  const { exists, git } = checkoutOf(root, epic);
  if (!exists) return;
  const format = '--format=%H %(trailers:key=Fleet-Task,valueonly,separator=%x20)';
  const range = `${epic.head}..refs/heads/${epicBranch(epic.id)}`;
  // The branch may be gone.
  const log = await git.text('log', '--first-parent', '--reverse', format, range, '--').catch(() => '');
  for (const [commit = '', id] of log.split('\n').map((line) => line.split(' '))) {
    const task = view.tasks.find((each) => each.id === id && each.state !== 'done');
    if (task) Object.assign(task, { state: 'done', commit, reason: '' });
  }
}
