import type { Client } from '@temporalio/client';
import { type AnswerParsers, answerParsers } from '../lib/agents/answers.ts';
import type { Job, Step } from '../lib/domain/job.ts';
import type { JobContext, WorkerContext } from '../lib/steps/worker-context.ts';
import { type AgentActivities, agentActivities } from './agent.ts';
import { awaitChildResult } from './children.ts';
import { type GateActivities, gateActivities } from './gates.ts';
import { type Notice, sendNotification } from './notify.ts';
import * as prompts from './prompts.ts';
import * as pullRequest from './pull-request.ts';
import * as scope from './scope.ts';
import * as vcs from './vcs.ts';

/** What a workflow sees of functions that take a job's context: it passes the job. */
type ForJob<M> = {
  [K in keyof M]: M[K] extends (context: JobContext, ...args: infer A) => infer R ? (job: Job, ...args: A) => R : never;
};

/** What any worker that takes attempts can do. */
export type AttemptActivities = AgentActivities & GateActivities & ForJob<typeof scope>;

/** These also have what needs the user's repository. */
export interface Activities
  extends AttemptActivities, AnswerParsers, ForJob<typeof vcs & typeof prompts & typeof pullRequest> {
  sendNotification: (step: Step, notice: Notice) => Promise<unknown>;
  awaitChildResult: (workflowId: string) => Promise<unknown>;
}

/** @param cap How many spawned nodes may run at once. */
export function createAttemptActivities(worker: WorkerContext, cap: number): AttemptActivities {
  return { ...agentActivities(worker, cap), ...gateActivities(worker), ...forJob(worker, scope) };
}

export function createActivities(worker: WorkerContext, client: Client, cap: number): Activities {
  return {
    ...createAttemptActivities(worker, cap),
    ...forJob(worker, { ...vcs, ...prompts, ...pullRequest }),
    ...answerParsers(worker.root.blobs),
    sendNotification: sendNotification.bind(null, worker),
    awaitChildResult: awaitChildResult.bind(null, client),
  };
}

function forJob<M extends Record<string, (context: JobContext, ...args: never[]) => unknown>>(
  worker: WorkerContext,
  functions: M,
): ForJob<M> {
  const bound = Object.entries(functions).map(([name, activity]) => [
    name,
    async (job: Job, ...args: never[]) => activity(await worker.jobContext(job), ...args),
  ]);
  return Object.fromEntries(bound) as ForJob<M>;
}
