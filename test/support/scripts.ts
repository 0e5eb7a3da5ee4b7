// Scripts for the agents of test/support/agent.sh.
import { answer } from './project.ts';

export const YES = answer({ approve: true, reason: 'I would merge it.' });
export const NO_FINDINGS = answer({ findings: [] });

/** One script for each call. The last one repeats. */
export const byCall = (...scripts) =>
  `case $CALL in\n${scripts.map((script, index) => `${index + 1 < scripts.length ? index + 1 : '*'})\n${script}\n;;\n`).join('')}esac`;

/** The options of a project whose reviewers, each of its own family, have these names. */
export const reviewedBy = (names, config = {}) => ({
  agents: Object.fromEntries(names.map((name) => [name, `${name}-family`])),
  config: { review: { reviewers: names, families: names.length }, ...config },
});

export const prompts = (project, subject) =>
  Array.from({ length: project.calls(subject) }, (_, index) => project.prompt(subject, index + 1));
