import { setCurrentDetails } from '@temporalio/workflow';
import type { Following } from '../../lib/domain/epic/following.ts';
import { budgetOf, votesOf } from '../../lib/domain/epic/state.ts';
import { statusAnnounced } from '../../lib/domain/epic/transitions.ts';
import { type EpicRecord, type EpicStatus, isClosed, isWaitingOrClosed } from '../../lib/domain/records.ts';
import { labelState } from '../shared/search-attributes.ts';
import type { Epic } from './epic.ts';

const written = new WeakMap<Epic, string>();

/** Makes the epic's status known: in the journal, to `notify`, and in the Temporal Web UI. */
export function announce(epic: Epic, status: EpicStatus): void {
  const { state } = epic;
  const before = state.announced;
  epic.apply(statusAnnounced, status);
  const moved = before?.state !== status.state;
  if (moved) labelState(status.state);
  if (moved || (status.state === 'paused' && before.reason !== status.reason)) {
    epic.record({ type: 'epic_state', state: status.state, reason: status.reason });
  }

  const data = recordOf(epic, status);
  const text = JSON.stringify(data);
  if (written.get(epic) === text) return;
  written.set(epic, text);
  epic.journal.put({ kind: 'epic', id: state.id, data });
  // Indented, the reason is a block of code to the UI, and not Markdown.
  setCurrentDetails(`${status.state}\n\n${status.reason.replace(/^/gm, '    ')}`);
}

function shownOf({ remote, draft, intervalMs, published }: Following): EpicRecord['following'] {
  return { remote, draft, intervalMs, url: published?.url };
}

function recordOf(epic: Epic, status: EpicStatus): EpicRecord {
  const { id, instanceId, goal, headline, source, settings, policy, base, head, wave, startedAt, spend } = epic.state;
  const { framing, children, requests, queue, pause, flags, checks, amendment } = epic.state;
  const following = epic.state.following?.isActive ? shownOf(epic.state.following) : undefined;
  const pending = children.length + requests.length + (pause?.by === 'fleet' || amendment ? 0 : queue.length) > 0;
  return {
    ...{ id, instanceId, goal, headline, source, settings, policy, base, wave, startedAt, spend, framing, flags },
    ...{ checks, following },
    amendment: amendment && { text: amendment.text, proposal: amendment.proposal },
    ...status,
    head: head.commit,
    budget: budgetOf(epic.state),
    votes: votesOf(epic.state),
    busy: !isClosed(status.state) && (pending || !!following || !isWaitingOrClosed(status.state)),
  };
}
