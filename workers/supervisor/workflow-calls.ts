// What commands ask of Temporal. The supervisor asks it for them, since loading Temporal's client would take a command
// longer than all else that it does.
import {
  type Client,
  WorkflowExecutionAlreadyStartedError,
  type WorkflowHandle,
  WorkflowNotFoundError,
} from '@temporalio/client';
import type { Envelope, Verdict } from '../../lib/domain/commands.ts';
import type { EpicStart } from '../../lib/domain/epic/state.ts';
import { epicWorkflowId, homeQueue, labels, mailboxWorkflowId } from '../../lib/domain/ids.ts';
import type { EpicStatus } from '../../lib/domain/records.ts';
import { requireNoFailedSync, syncHistory } from '../../lib/root/sync-history.ts';
import type { WorkerContext } from '../../lib/steps/worker-context.ts';
import type { NodeStart } from '../../workflows/contract.ts';
import { RUN_MEMO, STATUS, VERDICT } from '../temporal/contract.ts';

/** Each can be made twice. One gives undefined if there is no such workflow, or if that has closed. */
export interface WorkflowCalls {
  /** Starts the workflow of an epic or of a node. It does nothing if one of that name is open. */
  start(input: EpicStart | NodeStart): Promise<void>;
  signal(workflowId: string, envelope: Envelope): Promise<true | undefined>;
  verdict(workflowId: string, commandId: string): Promise<Verdict | null | undefined>;
  status(workflowId: string): Promise<(EpicStatus & { instanceId: string; batch: number }) | undefined>;
  isTerminated(workflowId: string): Promise<boolean | undefined>;
}

const CALL_MS = 8000;

export function workflowCalls(worker: WorkerContext, client: Client): WorkflowCalls {
  const ownRuns = new Set<string>();

  const call = <T>(request: () => Promise<T>): Promise<T | undefined> => {
    requireNoFailedSync();
    return client
      .withDeadline(Date.now() + CALL_MS, request)
      .catch((error: unknown) => {
        if (error instanceof WorkflowNotFoundError || error instanceof WorkflowExecutionAlreadyStartedError)
          return undefined;
        throw (error as Error).cause ?? error;
      })
      .finally(() => syncHistory(worker.root.path));
  };
  const on = <T>(workflowId: string, request: (handle: WorkflowHandle) => Promise<T>): Promise<T | undefined> =>
    call(() => request(client.workflow.getHandle(workflowId)));

  /** A query replays history, and this build cannot replay a run that another has closed. */
  const query = <T>(workflowId: string, ask: (handle: WorkflowHandle) => Promise<T>): Promise<T | undefined> =>
    on(workflowId, async (handle) => {
      if (!ownRuns.has(workflowId)) {
        const { status, memo } = await handle.describe();
        if (memo?.build === RUN_MEMO.build) ownRuns.add(workflowId);
        else if (status.name !== 'RUNNING') return undefined;
      }
      return ask(handle);
    });

  return {
    async start(input) {
      const { root, id } = input;
      const isEpic = 'headline' in input;
      const options = {
        workflowId: isEpic ? epicWorkflowId(root, id) : mailboxWorkflowId(root, id),
        taskQueue: homeQueue(root),
        args: [input],
        memo: { ...RUN_MEMO },
        staticSummary: isEpic ? input.headline : id,
        typedSearchAttributes: labels({ FleetRoot: root, FleetEpic: isEpic ? id : undefined }),
      };
      const started = await call(() => client.workflow.start(isEpic ? 'epic' : 'node', options));
      if (started && isEpic) worker.prepare(input);
    },
    signal: (workflowId, envelope) =>
      on(workflowId, (handle) => handle.signal(envelope.command.type, envelope).then(() => true as const)),
    verdict: (workflowId, commandId) => query(workflowId, (handle) => handle.query(VERDICT, commandId)),
    status: (workflowId) => query(workflowId, (handle) => handle.query(STATUS)),
    isTerminated: (workflowId) =>
      on(workflowId, async (handle) => (await handle.describe()).status.name === 'TERMINATED'),
  };
}
