import { existsSync, lstatSync, mkdirSync, mkdtempSync, readdirSync, rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { epicBranch, shortCommit } from '../../domain/ids.ts';
import { attemptFolder, type Fingerprint, type SavedChange, type TurnMark } from '../../domain/job.ts';
import { type EpicRecord, isClosed } from '../../domain/records.ts';
import { withPresentKeys } from '../../domain/state/released-keys.ts';
import type { Task } from '../../domain/task/task.ts';
import type { Root } from '../../root/root.ts';
import { recognize } from '../../secrets/fingerprints.ts';
import { mask } from '../../secrets/masking.ts';
import { readJson } from '../../system/json-file.ts';
import { pathInside } from '../../system/safe-path.ts';
import { privateGit } from '../../vcs/repository.ts';
import { isUntouched, listIndex } from '../../workspace/tree/git-index.ts';
import { GIT_INDEX } from '../../workspace/tree/workspace.ts';
import { checkoutOf } from '../read-base.ts';
import type { ClientContext } from '../context.ts';
import { requireEpic, selectTask } from '../lookup.ts';

/** The patch of an epic, of one of its tasks, or of one attempt at that task. */
export function readDiff(context: ClientContext, id: string, taskId?: string, attempt?: number): Promise<string> {
  const epic = requireEpic(context.journal, id);
  const task = selectTask(context.journal, id, taskId, attempt);
  return task ? taskDiff(context.root, epic, task, attempt) : epicDiff(context, epic);
}

/** What is on an open epic's branch, also where a person has moved that. */
async function epicDiff({ root, callbacks }: ClientContext, epic: EpicRecord): Promise<string> {
  const { id, instanceId, base, head, state } = epic;
  const checkout = checkoutOf(root, epic);
  const tip = checkout.exists && !isClosed(state) ? (await checkout.branch(epicBranch(id)))?.tip : undefined;
  if (tip && tip !== head) {
    callbacks.progress(
      `${epicBranch(id)} is at ${shortCommit(tip)}. The last commit that passed the gates is ${shortCommit(head)}.`,
    );
    return checkout.git.patch(base.commit, tip);
  }
  return head === base.commit ? '' : privateGit(root.instance(instanceId)).patch(base.commit, head);
}

/** What landed, or else what an attempt wrote: the latest that wrote anything, unless one is named. */
export async function taskDiff(root: Root, { instanceId }: EpicRecord, task: Task, attempt?: number): Promise<string> {
  const git = privateGit(root.instance(instanceId));
  if (attempt === undefined && task.commit) return git.patch(`${task.commit}^`, task.commit);
  for (let number = attempt ?? task.attempts; number >= (attempt ?? 1); number--) {
    const folder = attemptFolder(task.id, number);
    const saved = savedChange(root, instanceId, folder);
    const patch =
      (await unsavedEdits(root, instanceId, folder)) || (saved && (await git.patch(saved.base, saved.commit)));
    if (patch) return patch;
  }
  return '';
}

/** The very commit for which a task waits for permission. */
export function permissionDiff(root: Root, epic: EpicRecord, task: Task): Promise<string> {
  const { suspended } = task;
  return suspended?.thread.edits
    ? privateGit(root.instance(epic.instanceId)).patch(suspended.base, suspended.thread.edits.commit)
    : taskDiff(root, epic, task, task.attempts);
}

/** What the attempt in that folder has committed so far. */
export const savedChange = (root: Root, instanceId: string, folder: string): SavedChange | undefined =>
  readJson(root.job({ instanceId, folder }, 'change.json'));

/** The edits of a turn that is running, or that a crash interrupted. They exist only in its workspace. */
async function unsavedEdits(root: Root, instanceId: string, folder: string): Promise<string | undefined> {
  const pool = root.instance(instanceId, 'workspaces');
  for (const name of existsSync(pool) ? readdirSync(pool) : []) {
    const mark = withPresentKeys<TurnMark | undefined>(readJson(join(pool, name, 'turn.json')));
    if (mark?.step.folder !== folder || existsSync(root.stepFile(mark.step, 'json'))) continue;
    const scratch = mkdtempSync(root.file('diff-'));
    try {
      const patch = await patchOfFiles(root.instance(instanceId), join(pool, name, 'tree'), mark, scratch);
      return maskPatch(patch, mark.fingerprints ?? []);
    } finally {
      rmSync(scratch, { recursive: true, force: true });
    }
  }
  return undefined;
}

/** A patch puts a sign before each line, so a secret is looked for without the signs, and masked line by line. */
function maskPatch(patch: string, fingerprints: Fingerprint[]): string {
  const lines = patch.split('\n').flatMap((line) => (line.startsWith('-') ? [] : line.slice(1)));
  const secrets = recognize(Buffer.from(lines.join('\n')), fingerprints);
  return mask(
    patch,
    secrets.flatMap((secret) => secret.split('\n')),
  );
}

/** Writes only to `scratch`, and never enters a repository that the agent made, whose config git would obey. */
async function patchOfFiles(
  instanceFolder: string,
  tree: string,
  { base, placed }: TurnMark,
  scratch: string,
): Promise<string> {
  mkdirSync(join(scratch, 'objects'));
  const env = {
    GIT_WORK_TREE: tree,
    GIT_INDEX_FILE: join(scratch, 'index'),
    GIT_OBJECT_DIRECTORY: join(scratch, 'objects'),
    GIT_ALTERNATE_OBJECT_DIRECTORIES: JSON.stringify(join(instanceFolder, 'git', 'objects')),
  };
  const git = privateGit(instanceFolder).with(env, tree);
  await git.run(['read-tree', base]);
  const listed = await git.list('ls-files', '-z', '--modified', '--others', '--exclude-standard', '--exclude', '/.jj');
  // Without their filters, LFS files would all look changed.
  const written = await listIndex(git, join(dirname(tree), GIT_INDEX));
  const inBase = await listIndex(git, env.GIT_INDEX_FILE);
  const isAsWritten = (path: string): boolean => {
    const [entry, file] = [written.get(path), pathInside(tree, path)];
    return (
      !!entry &&
      !!file &&
      entry.id === inBase.get(path)?.id &&
      isUntouched(entry, lstatSync(file, { throwIfNoEntry: false }))
    );
  };
  const edited = listed.filter(
    (path) => !path.endsWith('/') && !placed.some((own) => `${path}/`.startsWith(`${own}/`)) && !isAsWritten(path),
  );
  await git.run(['update-index', '--add', '--remove', '--replace', '-z', '--stdin'], {
    input: edited.map((path) => `${path}\0`).join(''),
  });
  return git.patch(base, await git.line('write-tree'));
}
