// Which agent gets a turn.
import { agentProfile, type Policy } from '../policy.ts';
import type { Task } from '../task/task.ts';

/** A task's own agent, and then those that its failures escalate it to. */
function escalationOf(policy: Policy, task: Pick<Task, 'agent'>): string[] {
  const first = task.agent ?? policy.worker;
  return [first, ...policy.escalate.slice(policy.escalate.indexOf(first) + 1)];
}

/** The agent of a task's present or next attempt. The last of `roles.escalate` keeps it. */
export function agentFor(policy: Policy, task: Pick<Task, 'agent' | 'retryCounts'>): string {
  const agents = escalationOf(policy, task);
  return agents[Math.min(task.retryCounts.failures, agents.length - 1)] ?? policy.worker;
}

/** An agent and its fallbacks, in the order in which they are tried. */
export function withFallbacks(policy: Policy, agent: string): string[] {
  const agents = new Set([agent]);
  for (const name of agents) agents.add(agentProfile(policy, name).fallback ?? name);
  return [...agents];
}

/** The same for a reviewer, without the fallbacks that would give one model family another's vote. */
export function withReviewFallbacks(policy: Policy, reviewer: string): string[] {
  const familyOf = (name: string): string => agentProfile(policy, name).family ?? name;
  const taken = policy.reviewers.map(familyOf).filter((family) => family !== familyOf(reviewer));
  return withFallbacks(policy, reviewer).filter((name) => !taken.includes(familyOf(name)));
}

/** The reviewers who may judge an agent's work, those of another model family first. */
export function judgesFor(policy: Policy, author: string): string[] {
  const isRelated = (name: string): number =>
    Number(agentProfile(policy, name).family === agentProfile(policy, author).family);
  return policy.reviewers.filter((name) => name !== author).sort((a, b) => isRelated(a) - isRelated(b));
}
