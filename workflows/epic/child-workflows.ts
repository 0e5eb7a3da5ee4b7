import {
  CancellationScope,
  getExternalWorkflowHandle,
  ParentClosePolicy,
  setHandler,
  startChild,
} from '@temporalio/workflow';
import { childWorkflowId } from '../../lib/domain/ids.ts';
import type { Message } from '../../lib/domain/messages.ts';
import { NO_USAGE } from '../../lib/domain/usage.ts';
import { type ChildResult, mailSignal, type ChildInput, reportSignal } from '../contract.ts';
import type { BackgroundTasks } from '../shared/background-tasks.ts';
import { supervisorActivities } from '../shared/activities.ts';
import { labels } from '../shared/search-attributes.ts';
import { attemptsOf, type Child, type ChildSpec, type EpicState } from './state.ts';

/**
 * The epic's child workflows. They outlive the run that started them, so their news comes by Signal, and a later run
 * waits for their results in an activity. A child that closes without a result has been lost.
 */
export class ChildWorkflows {
  private readonly starts = new Map<string, Promise<unknown>>();

  constructor(
    private readonly state: EpicState,
    private readonly background: BackgroundTasks,
  ) {
    setHandler(reportSignal, (report) => void (report?.instanceId === state.instanceId && state.reports.push(report)));
    for (const { id } of state.children) this.watch(id, () => supervisorActivities(`Watch ${id}`).awaitChildResult(id));
  }

  attemptAt(task: string): Child | undefined {
    return attemptsOf(this.state).find((child) => child.task === task);
  }

  start<O extends ChildInput>(name: string, summary: string, spec: ChildSpec, order: O): void {
    const { root, id: epic, children } = this.state;
    const id = childWorkflowId(root, epic, name);
    const task = 'task' in spec ? spec.task : undefined;
    children.push({ ...spec, id, folder: order.job.folder, budget: order.job.budget?.tokens });
    const started = CancellationScope.nonCancellable(() =>
      startChild(spec.kind, {
        workflowId: id,
        args: [order],
        parentClosePolicy: ParentClosePolicy.ABANDON,
        staticSummary: summary,
        typedSearchAttributes: labels({ FleetRoot: root, FleetEpic: epic, FleetTask: task, FleetState: 'running' }),
      }),
    );
    const chore = this.background.add(() => started);
    this.starts.set(id, chore);
    this.watch(id, async () => (await started).result());
  }

  /** If the attempt has just closed, the message stays queued with the epic. */
  forward({ id }: Child, message: Message): void {
    this.onceStarted(id, () => getExternalWorkflowHandle(id).signal(mailSignal, message));
  }

  /** The child keeps its place until it reports that it has stopped. */
  cancel(child: Child): void {
    if (child.recalled) return;
    child.recalled = true;
    this.onceStarted(child.id, () => getExternalWorkflowHandle(child.id).cancel());
  }

  remove(child: Child): void {
    this.state.children.splice(this.state.children.indexOf(child), 1);
    this.starts.delete(child.id);
  }

  private onceStarted(id: string, effect: () => Promise<void>): void {
    const started = this.starts.get(id);
    void this.background.add(async () => {
      await started;
      await effect();
    });
  }

  private watch(child: string, closed: () => Promise<unknown>): void {
    const { instanceId, reports } = this.state;
    const lost: ChildResult = { type: 'ended', instanceId, result: { kind: 'lost' }, spend: NO_USAGE };
    const isOurs = (result: unknown): result is ChildResult => {
      const ended = result as Partial<ChildResult> | null | undefined;
      return ended?.type === 'ended' && ended.instanceId === instanceId;
    };
    const hear = (result: unknown): void => void reports.push({ ...(isOurs(result) ? result : lost), child });
    CancellationScope.nonCancellable(closed).then(hear, hear);
  }
}
