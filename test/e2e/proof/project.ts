import { appendFileSync } from 'node:fs';
import YAML from 'yaml';

/** Adds checks to a project's plan. */
export function withChecks(project, ...checks) {
  appendFileSync(project.plan, YAML.stringify({ checks }, { lineWidth: 0 }));
  return project;
}

export const check = (id, run, more = {}) => ({ id, about: `The promise ${id} holds.`, run, ...more });

/** Each check's result on the base and now. */
export const resultsOf = ({ checks }) =>
  Object.fromEntries(checks.map(({ id, onBase, now }) => [id, `${onBase} ${now}`]));
