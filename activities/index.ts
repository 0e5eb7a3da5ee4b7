import type { Client } from '@temporalio/client';
import type { Journal } from '../lib/journal/journal.ts';
import { type AnswerActivities, answerActivities } from './answers.ts';
import { type BranchActivities, branchActivities } from './branch.ts';
import { type ColdGateActivities, coldGateActivities } from './gates/cold-gates.ts';
import { type GateActivities, gateActivities } from './gates/gates.ts';
import { type ScopeActivities, scopeActivities } from './gates/scope.ts';
import type { Host } from './host/host.ts';
import { type MirrorActivities, mirrorActivities } from './mirror.ts';
import { type NotifyActivities, notifyActivities } from './notify.ts';
import { type ReadingActivities, readingActivities } from './reading.ts';
import { type TurnActivities, turnActivities } from './turns/turns.ts';
import { type WatchActivities, watchActivities } from './watch.ts';

/** What any host that takes attempts can do. */
export type HostActivities = TurnActivities & GateActivities & ScopeActivities;

/** What needs the user's repository or the journal. */
export type HomeActivities = BranchActivities &
  ColdGateActivities &
  ReadingActivities &
  AnswerActivities &
  MirrorActivities &
  NotifyActivities &
  WatchActivities;

export type Activities = HostActivities & HomeActivities;

/** @param cap How many spawned nodes may run at once. */
export function hostActivities(host: Host, cap: number): HostActivities {
  return { ...turnActivities(host, cap), ...gateActivities(host), ...scopeActivities(host) };
}

export function createActivities(host: Host, journal: Journal, client: Client, cap: number): Activities {
  return {
    ...hostActivities(host, cap),
    ...branchActivities(host),
    ...coldGateActivities(host),
    ...readingActivities(host),
    ...answerActivities(host.root.blobs),
    ...mirrorActivities(host.root, journal),
    ...notifyActivities(host),
    ...watchActivities(client),
  };
}
