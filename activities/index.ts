import type { Client } from '@temporalio/client';
import { type AnswerParsers, answerParsers } from '../lib/agents/answers.ts';
import type { WorkerContext } from '../lib/steps/worker-context.ts';
import { type AgentActivities, agentActivities } from './agent.ts';
import { type ChildActivities, childActivities } from './children.ts';
import { type ColdGateActivities, coldGateActivities } from './cold-gates.ts';
import { type GateActivities, gateActivities } from './gates.ts';
import { type NotifyActivities, notifyActivities } from './notify.ts';
import { type PromptActivities, promptActivities } from './prompts.ts';
import { type ScopeActivities, scopeActivities } from './scope.ts';
import { type VcsActivities, vcsActivities } from './vcs.ts';

/** What any worker that takes attempts can do. */
export type AttemptActivities = AgentActivities & GateActivities & ScopeActivities;

/** What needs the user's repository. */
export type SupervisorActivities = VcsActivities &
  ColdGateActivities &
  PromptActivities &
  AnswerParsers &
  NotifyActivities &
  ChildActivities;

export type Activities = AttemptActivities & SupervisorActivities;

/** @param cap How many spawned nodes may run at once. */
export function createAttemptActivities(worker: WorkerContext, cap: number): AttemptActivities {
  return { ...agentActivities(worker, cap), ...gateActivities(worker), ...scopeActivities(worker) };
}

export function createActivities(worker: WorkerContext, client: Client, cap: number): Activities {
  return {
    ...createAttemptActivities(worker, cap),
    ...vcsActivities(worker),
    ...coldGateActivities(worker),
    ...promptActivities(worker),
    ...answerParsers(worker.root.blobs),
    ...notifyActivities(worker),
    ...childActivities(client),
  };
}
