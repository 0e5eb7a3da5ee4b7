// Actions that wait for gates or a forge. They are kept here, so that a page that was reloaded still sees how they go.
import { ClientContext } from '../../lib/client/context.ts';
import { requireEpic } from '../../lib/client/lookup.ts';
import { FleetError, withHint } from '../../lib/errors.ts';

export interface EpicOperation {
  kind: 'merge' | 'pr' | 'sync' | 'task_revert';
  /** Such as "Merging". */
  doing: string;
  from: number;
  progress: string[];
  end?: { isDone: boolean; text: string };
}

/** By instance, since the name of a closed epic can be used again. */
const latest = new Map<string, EpicOperation>();

export const operationOn = ({ journal }: ClientContext, epic: string): EpicOperation | null =>
  latest.get(requireEpic(journal, epic).instanceId) ?? null;

/** Runs one operation at a time on an epic, in a context that notes its progress. @returns What `work` has to say. */
export async function runOperation(
  { rootPath, callbacks, journal }: ClientContext,
  { type: kind, epic, acceptFlags = false }: { type: EpicOperation['kind']; epic: string; acceptFlags?: boolean },
  doing: string,
  work: (context: ClientContext) => Promise<string>,
): Promise<string> {
  const { instanceId } = requireEpic(journal, epic);
  const before = latest.get(instanceId);
  if (before && !before.end) throw new FleetError(`${epic} is busy: ${before.doing}.`, 'Wait for that to end.');
  const operation: EpicOperation = { kind, doing, from: Date.now(), progress: [] };
  latest.set(instanceId, operation);
  const context = new ClientContext(rootPath, {
    progress: (text) => (operation.progress.push(text), callbacks.progress(text)),
    confirmFlags: () => Promise.resolve(acceptFlags),
  });
  try {
    operation.end = { isDone: true, text: await work(context) };
    return operation.end.text;
  } catch (error) {
    operation.end = { isDone: false, text: withHint(error) };
    throw error;
  } finally {
    await context.close();
  }
}
