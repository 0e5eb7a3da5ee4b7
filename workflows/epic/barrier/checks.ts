// Finds out which of the epic's checks are green, on the base and on the head. The wave gate holds those that are.
import { type EpicCheck, checkHeading, type CheckResult, staleChecks } from '../../../lib/domain/epic/checks.ts';
import { gatesPassedBy, type StateView } from '../../../lib/domain/epic/state.ts';
import { checkRan, gatesPassed } from '../../../lib/domain/epic/transitions.ts';
import { shortCommit } from '../../../lib/domain/ids.ts';
import type { NamedScript } from '../../../lib/gates/checks.ts';
import { activities } from '../../shared/activities.ts';
import type { EpicPart } from '../epic.ts';

type ChecksContext = EpicPart<'checks' | 'green', never>;

export const namedScript = (check: EpicCheck): NamedScript => ({ name: checkHeading(check), script: check.script });

export const hasStaleChecks = ({ checks, head }: StateView<'checks' | 'head'>): boolean =>
  staleChecks(checks, head.tree).length > 0;

export async function updateChecks(epic: ChecksContext): Promise<void> {
  const { state } = epic;
  while (hasStaleChecks(state)) {
    const unproven = state.checks.filter(({ onBase }) => !onBase);
    if (unproven.length > 0) await measure(epic, unproven, state.base.commit);
    else await measure(epic, staleChecks(state.checks, state.head.tree), state.head.commit);
  }
}

/** Runs each check that the head has not passed under the present settings. @returns The red ones, with their output. */
export async function redChecks(epic: ChecksContext): Promise<{ check: EpicCheck; failure: string }[]> {
  const passed = gatesPassedBy(epic.state, epic.state.head.tree);
  const checks = epic.state.checks.filter(({ now, script }) => now !== 'green' || !passed.includes(script));
  const results = checks.length > 0 ? await measure(epic, checks, epic.state.head.commit) : [];
  return checks.flatMap((check, index) => {
    const { failure } = results[index] ?? {};
    return failure ? { check, failure } : [];
  });
}

/** @param commit The base, the head, or both. */
async function measure(epic: ChecksContext, checks: EpicCheck[], commit: string): Promise<CheckResult[]> {
  const { base, head } = epic.state;
  const step = { ...epic.newJob('gates'), name: 'checks' };
  const on = commit === base.commit ? 'base' : 'head';
  const summary = `Checks on the ${on} (${shortCommit(commit)})`;
  const results = await activities(summary).runChecks({ step, commit }, checks.map(namedScript));
  for (const [index, check] of checks.entries()) {
    const result = results[index]?.failure ? 'red' : 'green';
    const log = step.folder;
    if (on === 'base') epic.apply(checkRan, check, { onBase: result });
    if (commit === head.commit) {
      epic.apply(checkRan, check, { now: result, ran: { tree: head.tree, log } });
      if (result === 'green') epic.apply(gatesPassed, head.tree, [check.script], step.settings);
    }
    if (on === 'base' || result !== check.now)
      epic.record({ type: 'check_ran', check: check.id, commit, on, result, log });
  }
  return results;
}
