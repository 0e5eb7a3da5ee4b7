import * as z from 'zod';
import { plural } from '../text/format.ts';
import { quoted } from '../text/spelling.ts';
import { configSchema } from './config-schema.ts';
import { LIMITS } from './limits.ts';
import { type Problem, unknownAgent } from './problems.ts';
import { fixedPortProblems } from './service-schema.ts';
import { readYamlFile } from './yaml/file.ts';

/** A checked `fleet.yaml`, with defaults filled in and durations in milliseconds. */
export type Config = z.output<typeof configSchema>;
export type AgentConfig = Config['agents'][string];

/** It starts with a letter because a record puts numeric keys first, and the first agent is the default worker. */
const AGENT_NAME = /^[A-Za-z][\w.-]{0,63}$/;

/** @param file The name that messages give the file. */
export function parseConfig(text: string, file: string): Config {
  return readYamlFile(text, file, {
    schema: configSchema,
    maxBytes: LIMITS.configBytes,
    commandKeys: ['setup', 'relock', 'notify', 'build', 'lint_fix', 'lint', 'test', 'test_quick', 'run', 'ready'],
    crossCheck: (config) => {
      const problems = [
        ...agentProblems(config),
        ...referenceProblems(config),
        ...commitProblems(config),
        ...fixedPortProblems(config),
      ];
      return problems.length > 0 ? problems : quorumProblems(config);
    },
  });
}

export function configJsonSchema(): Record<string, unknown> {
  return { ...z.toJSONSchema(configSchema, { io: 'input', target: 'draft-7' }), title: 'Fleet configuration' };
}

function* agentProblems({ agents }: Config): Generator<Problem> {
  if (Object.keys(agents).length === 0) {
    yield { path: ['agents'], cause: 'agents needs at least one agent, such as coder: { driver: claude }' };
  }
  for (const [name, { driver, command, fallback }] of Object.entries(agents)) {
    const path = ['agents', name];
    if (!AGENT_NAME.test(name)) {
      yield { path, cause: `an agent's name is a letter, then up to 63 letters, digits or ._-, not ${quoted(name)}` };
    }
    if (fallback === name) {
      yield { path: [...path, 'fallback'], cause: `agent ${quoted(name)} cannot be its own fallback` };
    }
    if ((driver === 'command' || driver === 'acp') && command === undefined) {
      yield { path, cause: `agent ${quoted(name)} has the ${driver} driver, so it needs command: [program, argument]` };
    }
  }
}

function commitProblems({ commits }: Config): Problem[] {
  const cause = 'commits.signoff needs commits.author, the name and address to sign off with';
  return commits.signoff && !commits.author ? [{ path: ['commits', 'signoff'], cause }] : [];
}

function* referenceProblems({ agents, roles, review }: Config): Generator<Problem> {
  const known = Object.keys(agents);
  if (known.length === 0) return;
  for (const role of ['worker', 'architect', 'verifier'] as const)
    yield* unknownAgent(['roles', role], roles[role], known);
  for (const [index, name] of roles.escalate.entries()) yield* unknownAgent(['roles', 'escalate', index], name, known);
  for (const name of known) yield* unknownAgent(['agents', name, 'fallback'], agents[name]?.fallback, known);
  for (const [index, name] of review.reviewers.entries())
    yield* unknownAgent(['review', 'reviewers', index], name, known);
}

function quorumProblems({ agents, review: { reviewers, families } }: Config): Problem[] {
  const spanned = [...new Set(reviewers.flatMap((name) => agents[name]?.family ?? []))];
  if (spanned.length >= families) return [];
  const unknown = reviewers.filter((name) => agents[name]?.family === undefined);
  const found = spanned.length > 0 ? `${spanned.length} (${spanned.join(', ')})` : 'none';
  const lowered = reviewers.length > 0 ? `reviewers: [${reviewers.join(', ')}], ` : '';
  const cause = [
    `review.families asks for reviewers from ${plural(families, 'model family')}, but they span ${found}.`,
    unknown.length > 0 ? `Set family on ${unknown.join(', ')}, add reviewers,` : 'Add reviewers,',
    `or lower it: review: { ${lowered}families: ${spanned.length} }`,
  ].join(' ');
  return [{ path: ['review', 'families'], cause }];
}
