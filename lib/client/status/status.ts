// The whole record that `fleet status --json` prints. It comes from the journal and a few files, and starts nothing.
import type { Ask } from '../../domain/messages.ts';
import { type EpicRecord, isClosed } from '../../domain/records.ts';
import type { Journal } from '../../journal/journal.ts';
import { type JournalDelay, readJournalDelay } from '../../root/journal-delay.ts';
import type { Root } from '../../root/root.ts';
import { type Fence, liveSupervisor, readSupervisorInfo, type TemporalEndpoint } from '../../root/supervisor-info.ts';
import { requireEpic } from '../lookup.ts';
import { WAVE_EVENTS } from './attempts.ts';
import { countBaseAhead } from './base-ahead.ts';
import { type EpicView, viewEpic, viewEpicBriefly } from './epic-view.ts';
import { type NodeView, viewNodes } from './node-view.ts';
import { timeSpent } from './time.ts';

export interface Status {
  schemaVersion: number;
  supervisors: { pid: number; epoch: number; cap: number; residentMb: number }[];
  temporal: TemporalEndpoint | null;
  epics: EpicView[];
  nodes: NodeView[];
  /** Who runs each running node. A lease lasts for as long as that process lives. */
  leases: { node: string; pid: number; epoch: number }[];
  /** The open ones, most urgent first. */
  asks: Ask[];
  fences: Fence[];
  deferred: JournalDelay | null;
  undeliverable: number;
  /** Work is pending, and no supervisor is up to do it. */
  unattended: boolean;
  /** Epics and nodes whose workflow code keeps failing, with the cause. */
  stuck: Record<string, string>;
}

/**
 * @param only Narrows the record to one epic, and adds where its time went.
 * @param brief In a list of all epics, gives a brief view of each, or only of the closed ones.
 */
export async function readStatus(
  root: Root,
  journal: Journal,
  only?: string,
  { brief = false }: { brief?: boolean | 'closed' } = {},
): Promise<Status> {
  const live = await liveSupervisor(root);
  const supervisors = live ? [{ pid: live.pid, epoch: live.epoch, cap: live.cap, residentMb: live.residentMb }] : [];
  const open = new Map<EpicRecord, EpicView>();
  const status = journal.snapshot((): Status => {
    const chosen = only === undefined ? undefined : requireEpic(journal, only);
    const time = chosen && timeSpent(chosen, journal.eventsExcept(chosen.instanceId, WAVE_EVENTS), Date.now());
    const epics = (chosen ? [chosen] : journal.epics()).map((epic): EpicView => {
      // Without a supervisor, any task of a busy epic may have landed unrecorded.
      const isBrief = !chosen && (isClosed(epic.state) ? brief : brief === true && (live || !epic.busy));
      const view = isBrief ? viewEpicBriefly({ root, journal }, epic) : { ...viewEpic({ root, journal }, epic), time };
      if (!isClosed(epic.state)) open.set(epic, view);
      return view;
    });
    const asks = journal.list('ask', chosen?.instanceId).filter(({ state }) => state === 'open');
    const nodes = viewNodes(journal, epics, chosen ? [] : journal.list('node'), asks);
    const running = nodes.filter(({ state }) => state === 'running');
    return {
      schemaVersion: journal.schemaVersion,
      supervisors,
      temporal: (live?.ready && live.temporal) || null,
      epics,
      nodes,
      leases: supervisors.flatMap(({ pid, epoch }) => running.map(({ id }) => ({ node: id, pid, epoch }))),
      asks: asks.sort((a, b) => a.priority - b.priority),
      fences: readSupervisorInfo(root)?.fences ?? [],
      deferred: readJournalDelay(root) ?? null,
      undeliverable: nodes.flatMap(({ messages }) => messages).filter(({ state }) => state === 'undeliverable').length,
      unattended: !live && journal.hasPendingWork(),
      stuck: live?.stuck ?? {},
    };
  });
  const ahead = await countBaseAhead(root, [...open.keys()]);
  await Promise.all(
    [...open].map(async ([epic, view]) => {
      view.baseAhead = ahead.get(epic);
      // Loaded late, since it is rarely needed.
      if (status.unattended && epic.busy)
        await (await import('./unrecorded-landings.ts')).showUnrecordedLandings(root, epic, view);
    }),
  );
  return status;
}
