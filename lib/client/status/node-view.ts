import { taskNode } from '../../domain/ids.ts';
import type { Ask, Message } from '../../domain/messages.ts';
import { isClosed, type NodeRecord } from '../../domain/records.ts';
import { groupBy } from '../../group-by.ts';
import type { Journal } from '../../journal/journal.ts';
import { compareTimes } from '../../text/compare.ts';
import type { EpicView, TaskView } from './epic-view.ts';

export interface NodeView extends Pick<NodeRecord, 'id' | 'parent' | 'state' | 'reason' | 'spend'> {
  kind: 'spawned' | 'task';
  messages: Message[];
}

/** Spawned nodes, and those tasks that are running or have had messages. Oldest first, a task being as old as its epic. */
export function viewNodes(journal: Journal, epics: EpicView[], spawned: NodeRecord[], asks: Ask[]): NodeView[] {
  const asksOf = groupBy(asks, ({ node }) => [node]);
  const ofEpics = epics.flatMap((epic) => {
    if (epic.tasks.length === 0) return [];
    const messagesOf = groupBy(journal.list('message', epic.instanceId), ({ node }) => [node]);
    return epic.tasks.flatMap((task) => {
      const id = taskNode(epic.id, task.id);
      const [messages, own] = [messagesOf.get(id) ?? [], asksOf.get(id) ?? []];
      if (task.feature || (task.state !== 'in_progress' && messages.length + own.length === 0)) return [];
      const { reason, spend } = task;
      return {
        at: epic.startedAt,
        node: { id, kind: 'task' as const, parent: null, state: stateOf(epic, task, own), reason, spend, messages },
      };
    });
  });
  const ofSpawned = spawned.map(({ id, instanceId, parent, state, reason, spend, at }) => ({
    at,
    node: { id, kind: 'spawned' as const, parent, state, reason, spend, messages: journal.list('message', instanceId) },
  }));
  return [...ofEpics, ...ofSpawned].sort((a, b) => compareTimes(a.at, b.at)).map(({ node }) => node);
}

function stateOf(epic: EpicView, { state, mode, needsPermission }: TaskView, asks: Ask[]): NodeView['state'] {
  if (state === 'done') return 'done';
  if (state === 'dropped' || isClosed(epic.state)) return 'failed';
  if (needsPermission.length > 0 || asks.some(({ blocking }) => blocking)) return 'waiting_on_human';
  if (state === 'in_progress') return 'running';
  return state === 'ready' && mode !== 'manual' ? 'queued' : 'waiting_on_human';
}
