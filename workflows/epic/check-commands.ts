// A person's changes to the epic's checks. Nobody else can change one.
import { LIMITS } from '../../lib/config/limits.ts';
import type { CheckCommand, CommandResult } from '../../lib/domain/commands.ts';
import { checkDropped, checkWritten } from '../../lib/domain/epic/transitions.ts';
import type { BlobId } from '../../lib/domain/ids.ts';
import { isSettled, type Task } from '../../lib/domain/task/task.ts';
import { checkChanged } from '../../lib/domain/task/transitions.ts';
import { suggestion } from '../../lib/text/spelling.ts';
import type { Epic } from './epic.ts';
import { changeTask } from './task-commands.ts';

export function changeCheck(epic: Epic, command: CheckCommand): CommandResult {
  const { state } = epic;
  const id = command.type === 'check_drop' ? command.id : command.check.id;
  const ids = state.checks.map((check) => check.id);
  const before = state.checks.find((check) => check.id === id);
  if (command.type === 'check_add') {
    if (before)
      return { refused: `${state.id} has a check ${id} already.`, hint: `fleet check edit ${state.id} ${id} …` };
    if (ids.length >= LIMITS.checks) return { refused: `An epic may have ${LIMITS.checks} checks.` };
  } else if (!before)
    return { refused: `${state.id} has no check ${id}${ids.length > 0 ? `; ${suggestion(id, ids)}` : '.'}` };

  const after = command.type === 'check_drop' ? undefined : command.check;
  if (after) epic.apply(checkWritten, after);
  else epic.apply(checkDropped, id);
  epic.record({ type: 'check_changed', check: id, change: !after ? 'dropped' : before ? 'edited' : 'added' });
  if (after?.script === before?.script) return {};

  for (const task of state.tasks.filter((each) => !isSettled(each))) {
    if (task.fixes === id) redirectFixUp(epic, task, after?.script);
    else if (task.dispute?.check === id) {
      epic.graph.update(task, checkChanged(task));
      changeTask(epic, { type: 'task_ready', task: task.id });
    }
  }
  return {};
}

/** One with work in hand goes on towards the new script. If the check is still red without one, it gets another. */
function redirectFixUp(epic: Epic, { id: task, state, suspended }: Task, check: BlobId | undefined): void {
  const hasEdits = (suspended?.thread.edits ?? epic.state.head).tree !== epic.state.head.tree;
  const goesOn = check && (state !== 'spec_needed' || hasEdits);
  changeTask(epic, goesOn ? { type: 'task_edit', task, edit: { check } } : { type: 'task_drop', task });
}
