import type { SearchAttributePair } from '@temporalio/common';

/** The SHA-256 of a text in the root's blob store. Specs, diffs and answers travel through history as these. */
export type BlobId = string;

/** A commit with its tree. Gates judge trees, so two commits with one tree share their results. */
export interface Revision {
  commit: string;
  tree: string;
}

export const epicBranch = (epic: string): string => `fleet/${epic}`;
export const nodeBranch = (node: string): string => `fleet-node/${node}`;
export const refName = (ref: string): string => ref.replace(/^refs\/heads\//, '');
export const shortCommit = (commit: string): string => commit.slice(0, 8);

export const taskNode = (epic: string, task: string): string => `${epic}/${task}`;

/** While the architect frames the goal, its questions and their answers go by this name. */
export const architectNode = (epic: string): string => taskNode(epic, 'architect');

/** The epic and task that a node id names, if it is a task's. */
export function parseTaskNode(node: string): { epic: string; task: string } | undefined {
  const [epic, task] = node.split('/');
  return epic && task ? { epic, task } : undefined;
}

// Every name on the Temporal server ends with the root's id, so that roots can share a namespace.

export const epicWorkflowId = (root: string, epic: string): string => `${epic}@${root}`;
export const childWorkflowId = (root: string, epic: string, child: string): string => `${epic}/${child}@${root}`;

/** The workflow that holds a node's messages: a task's epic, or a spawned node's own. */
export function mailboxWorkflowId(root: string, node: string): string {
  const task = parseTaskNode(node);
  return task ? epicWorkflowId(root, task.epic) : `node:${node}@${root}`;
}

/** Work that needs the user's repository or the journal. The supervisor's own attempts run on it too. */
export const homeQueue = (root: string): string => `fleet-home@${root}`;

/** Attempts that wait for a runner. */
export const attemptQueue = (root: string): string => `fleet-attempts@${root}`;

/** The turns and gates of the attempts that one runner has taken. */
export const runnerQueue = (root: string, runner: string): string => `fleet-runner-${runner}@${root}`;

export const SEARCH_ATTRIBUTES = ['FleetRoot', 'FleetEpic', 'FleetTask', 'FleetState'] as const;
type SearchAttribute = (typeof SEARCH_ATTRIBUTES)[number];

export const labels = (values: Partial<Record<SearchAttribute, string>>): SearchAttributePair[] =>
  Object.entries(values).flatMap(([name, value]) => (value ? { key: { name, type: 'KEYWORD' }, value } : []));
