import {
  CancellationScope,
  getExternalWorkflowHandle,
  ParentClosePolicy,
  setHandler,
  startChild,
} from '@temporalio/workflow';
import { attemptsOf, type Child, type ChildSpec, type StateView } from '../../lib/domain/epic/state.ts';
import { childCancelled, childStarted, slotChanged, type Update } from '../../lib/domain/epic/transitions.ts';
import { childWorkflowId, labels } from '../../lib/domain/ids.ts';
import type { Message } from '../../lib/domain/messages.ts';
import { NO_USAGE } from '../../lib/domain/usage.ts';
import { type ChildInput, type ChildResult, mailSignal, type Report, reportSignal, slotSignal } from '../contract.ts';
import { activities } from '../shared/activities.ts';
import type { BackgroundTasks } from '../shared/background-tasks.ts';

interface Parent {
  readonly state: StateView<'root' | 'id' | 'instanceId' | 'children'>;
  readonly background: BackgroundTasks;
  apply<Args extends unknown[]>(transition: (state: StateView, ...args: Args) => Update, ...args: Args): void;
}

/**
 * The epic's child workflows. They can last longer than the run that started them, so their updates come by Signal, and
 * a later run waits for their results in an activity. A child that closes without a result has been lost.
 */
export class ChildWorkflows {
  private readonly starts = new Map<string, Promise<unknown>>();

  constructor(
    private readonly epic: Parent,
    private readonly reports: Report[],
  ) {
    const { instanceId, children } = epic.state;
    setHandler(reportSignal, (report) => void (report?.instanceId === instanceId && reports.push(report)));
    for (const { id } of children) this.watch(id, () => activities(`Wait for ${id}`).awaitChildResult(id));
  }

  takeReports(): Report[] {
    return this.reports.splice(0);
  }

  attemptAt(task: string): Child | undefined {
    return attemptsOf(this.epic.state).find((child) => child.task === task);
  }

  start<Input extends ChildInput>(name: string, summary: string, spec: ChildSpec, input: Input): void {
    const { root, id: epic } = this.epic.state;
    const id = childWorkflowId(root, epic, name);
    const task = 'task' in spec ? spec.task : undefined;
    this.epic.apply(childStarted, { ...spec, id, folder: input.job.folder, budget: input.job.budget?.tokens });
    const started = CancellationScope.nonCancellable(() =>
      startChild(spec.kind, {
        workflowId: id,
        args: [input],
        parentClosePolicy: ParentClosePolicy.ABANDON,
        staticSummary: summary,
        typedSearchAttributes: labels({ FleetRoot: root, FleetEpic: epic, FleetTask: task, FleetState: 'running' }),
      }),
    );
    this.starts.set(
      id,
      this.epic.background.add(() => started),
    );
    this.watch(id, async () => (await started).result());
  }

  /** If the attempt has just closed, the message stays queued with the epic. */
  forward({ id }: Child, message: Message): void {
    this.onceStarted(id, () => getExternalWorkflowHandle(id).signal(mailSignal, message));
  }

  answerSlot({ id }: Child, answer: 'granted' | 'stale'): void {
    this.epic.apply(slotChanged, id, answer === 'granted' ? undefined : 'released');
    this.onceStarted(id, () => getExternalWorkflowHandle(id).signal(slotSignal, answer));
  }

  /** The child keeps its slot until it reports that it has stopped. */
  cancel({ id, cancelled }: Child): void {
    if (cancelled) return;
    this.epic.apply(childCancelled, id);
    this.onceStarted(id, () => getExternalWorkflowHandle(id).cancel());
  }

  private onceStarted(id: string, effect: () => Promise<void>): void {
    const started = this.starts.get(id);
    void this.epic.background.add(async () => {
      await started;
      await effect();
    });
  }

  private watch(child: string, closed: () => Promise<unknown>): void {
    const { instanceId } = this.epic.state;
    const lost: ChildResult = { type: 'ended', instanceId, result: { kind: 'lost' }, spend: NO_USAGE };
    const report = (value: unknown): void => {
      const result = value as ChildResult | null | undefined;
      this.starts.delete(child);
      this.reports.push({ ...(result?.type === 'ended' && result.instanceId === instanceId ? result : lost), child });
    };
    CancellationScope.nonCancellable(closed).then(report, () => report(undefined));
  }
}
