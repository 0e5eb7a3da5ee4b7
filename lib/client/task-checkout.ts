// Hands a task to the person, as a git worktree that holds its agent's edits so far.
import { existsSync, readdirSync, statSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { attemptFolder, type SavedChange } from '../domain/job.ts';
import type { EpicRecord } from '../domain/records.ts';
import type { Task } from '../domain/task/task.ts';
import { FleetError, messageOf } from '../errors.ts';
import type { Root } from '../root/root.ts';
import { poll } from '../system/poll.ts';
import { Git, userEnvironment } from '../vcs/git.ts';
import { copyLfsContent, lfsIdsBetween, lfsStore } from '../vcs/lfs.ts';
import { privateGit } from '../vcs/repository.ts';
import type { ClientContext } from './context.ts';
import { requireOpenEpic } from './epic-commands.ts';
import { savedChange } from './history/diffs.ts';
import { requireEpic, requireTask } from './lookup.ts';
import { checkoutOf } from './read-base.ts';

export interface TaskWorktree {
  task: string;
  path: string;
  branch: string;
  hasEdits: boolean;
  /** The command that brings the work back. */
  next: string;
}

const ATTEMPT_EVENTS = ['task_dispatched', 'attempt_passed', 'attempt_failed', 'attempt_stopped'];

export async function checkOutTask(
  context: ClientContext,
  id: string,
  task: string,
  folder: string,
): Promise<TaskWorktree> {
  const { root, journal } = context;
  const path = resolve(folder);
  if (existsSync(path) && !(statSync(path).isDirectory() && readdirSync(path).length === 0))
    throw new FleetError(`${path} exists already.`, 'Name a new or an empty folder.');
  const epic = await requireOpenEpic(context, id);
  const { git } = checkoutOf(root, epic);
  const branch = await freeBranch(git, `${id}-${requireTask(journal, epic, task).id}`);
  const next = `fleet task done ${id} ${task} --from ${branch}`;
  const client = await context.client();
  await client.command(epic, {
    type: 'task_checkout',
    task,
    reason: `You have checked it out. Bring it back: ${next}`,
  });

  // Its last edits are saved as the attempt stops.
  let [seen, isRunning] = [0, false];
  await poll(async () => {
    await client.connection.ensureAttached();
    const fresh = journal.events(epic.instanceId, seen);
    seen += fresh.length;
    for (const event of fresh)
      if (ATTEMPT_EVENTS.includes(event.type) && 'task' in event && event.task === task)
        isRunning = event.type === 'task_dispatched';
    return !isRunning;
  });
  const { head } = requireEpic(journal, id);
  const edits = await latestEdits(root, epic, requireTask(journal, epic, task));
  const { base, commit } = edits ?? { base: head, commit: head };
  const instance = root.instance(epic.instanceId);
  await git.fetch(join(instance, 'git'), commit);
  const lfsIds = await lfsIdsBetween(privateGit(instance), base, commit);
  if (lfsIds.length > 0) await copyLfsContent(lfsIds, join(instance, 'git', 'lfs'), await lfsStore(git));
  try {
    await git.run(['worktree', 'add', '--quiet', '--no-checkout', '-b', branch, '--', path, base]);
    await new Git(path, userEnvironment()).run(['read-tree', '--reset', '-u', commit]);
  } catch (error) {
    throw new FleetError(
      `The agent has stopped and its edits are kept, but git could not make the worktree. ${messageOf(error)}`,
      `Try another folder, or hand the task back: fleet task ready ${id} ${task}`,
    );
  }
  return { task, path, branch, hasEdits: !!edits, next };
}

async function freeBranch(git: Git, name: string): Promise<string> {
  for (let number = 1; ; number++) {
    const branch = number === 1 ? name : `${name}-${number}`;
    if (!(await git.commitOf(`refs/heads/${branch}`))) return branch;
  }
}

/** Those of the latest attempt that wrote anything. */
async function latestEdits(root: Root, { instanceId }: EpicRecord, task: Task): Promise<SavedChange | undefined> {
  const git = privateGit(root.instance(instanceId));
  for (let attempt = task.attempts; attempt >= 1; attempt--) {
    const saved = savedChange(root, instanceId, attemptFolder(task.id, attempt));
    if (saved && (await git.changedFiles(saved.base, saved.commit)).length > 0) return saved;
  }
  return undefined;
}
