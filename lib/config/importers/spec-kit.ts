/** Turns the order that a spec-kit `tasks.md` implies into needs. */
import { FleetError } from '../../errors.ts';
import { literalScope } from '../../globs/scope.ts';
import { printable } from '../../text/format.ts';
import type { ImportedItem, ImportSource } from './source.ts';
import { readPhases, STEP_ID, type SpecKitPhase, type SpecKitStep } from './spec-kit-lines.ts';

const ID_RANGE = new RegExp(String.raw`\b(${STEP_ID})(?:\s?(?:[-–—]|\.{2,3}|to|through)\s?(${STEP_ID}))?`, 'g');
const AFTER = /\b(?:depends?(?: on)?|dependenc(?:y|ies)|deps|blocked by|requires|after)\b/i;
const BEFORE = /\b(?:blocks?|before)\b/i;
const CLAUSE_END = /[);→]|->|\.\s|\n\s*[-*\n]|\b(?:then|but|blocks?|before|parallel)\b/i;
const MAX_STATED = 1_000_000;
/** The default limit. A task that names more files gets a `max_files` of its own. */
const MANY_FILES = 50;

export function readSpecKit(text: string, file: string): ImportSource {
  const { title, phases: sections } = readPhases(printable(text));
  const phases = sections.filter(({ steps }) => steps.length > 0);
  const stated = statedNeeds(sections, file);
  const merged = mergeTests(phases);
  const absorbed = new Set([...merged.values()].flat().map(({ id }) => id));

  const items: ImportedItem[][] = [];
  let unfinished: string[] = [];
  for (const [index, phase] of phases.entries()) {
    const steps = phase.steps.filter(({ id }) => !absorbed.has(id));
    if (steps.length === 0) continue;
    const id = `phase-${index + 1}`;
    const status = steps.every(({ isDone }) => isDone) ? 'done' : 'open';
    const needs = status === 'open' ? unfinished : [];
    if (status === 'open') unfinished = [id];
    const implied = impliedNeeds(steps, merged);
    const tasks = steps.map((step): ImportedItem => {
      const parts = [step, ...(merged.get(step) ?? [])];
      const own = parts.flatMap((part) => stated.get(part.id) ?? []).filter((need) => need !== step.id);
      const needs = [...(implied.get(step) ?? []), ...own.filter((need) => !absorbed.has(need))];
      return { ...itemOf(step, merged.get(step) ?? []), parent: id, needs };
    });
    items.push([{ id, title: phase.title || 'Tasks', text: phase.prose.join('\n'), status, needs, holds: [] }], tasks);
  }
  const feature = title.replace(/^\W*(?:implementation )?tasks\b\W*/i, '');
  const notes = [...merged].map(
    ([{ id }, tests]) =>
      `${id} includes ${tests.map((test) => test.id).join(', ')}: tests that are meant to fail cannot land alone.`,
  );
  return {
    name: feature || 'spec-kit',
    goal: feature || 'Finish the open tasks of this feature.',
    items: items.flat(),
    notes,
  };
}

const textOf = ({ title, details }: SpecKitStep): string => [title, ...details].join('\n').trim();

function itemOf(step: SpecKitStep, tests: SpecKitStep[]): Omit<ImportedItem, 'needs'> {
  const added = tests.map((test) => `- ${test.id}: ${textOf(test)}`);
  const ending = added.length > 0 ? ['', 'Also write these tests. They must pass when you are done:', ...added] : [];
  const scope = [...new Set([step, ...tests].flatMap(({ title }) => pathsIn(title)))];
  return {
    id: step.id,
    title: step.title,
    text: [textOf(step), ...ending].join('\n'),
    status: step.isDone ? 'done' : 'open',
    holds: [...step.holds, ...tests.flatMap(({ id, holds }) => holds.map((hold) => `it includes ${id}, and ${hold}`))],
    fields: { scope, ...(scope.length > MANY_FILES && { max_files: scope.length }) },
    line: step.line,
  };
}

/** Words with a folder in them that end in a file's name or a slash. A route such as /api/users is none. */
function pathsIn(text: string): string[] {
  return text
    .split(/[\s`"'*,;]+/)
    .filter((word) => word.length < 300)
    .map((word) => word.replace(/^\(|^\.\/|[).:]+$/g, ''))
    .filter((word) => /^(?:[\w.@()[\]-]+\/)+(?:[\w.[\]-]*\.[a-z]\w*)?$/i.test(word) && !word.includes('..'))
    .map(literalScope);
}

/** Each open step waits for the one before. Neighbours under one heading that are all marked [P] count as one. */
function impliedNeeds(steps: SpecKitStep[], merged: Map<SpecKitStep, SpecKitStep[]>): Map<SpecKitStep, string[]> {
  const needs = new Map<SpecKitStep, string[]>();
  let [before, group]: [string[], SpecKitStep[]] = [[], []];
  for (const step of steps.filter(({ isDone }) => !isDone)) {
    const joins = step.isParallel && group[0]?.isParallel && group[0].heading === step.heading && !merged.has(step);
    if (!joins) [before, group] = [group.map(({ id }) => id), []];
    group.push(step);
    needs.set(step, before);
  }
  return needs;
}

/** From "(depends on T012)" in a step, and from lines such as "T008 blocks T009" anywhere else. */
function statedNeeds(phases: SpecKitPhase[], file: string): Map<string, string[]> {
  const steps = phases.flatMap((phase) => phase.steps);
  const ids = steps.map(({ id }) => id);
  const idsIn = (text: string): string[] =>
    [...text.matchAll(ID_RANGE)].flatMap(([, from = '', to = from]) => {
      const [start, end] = [ids.indexOf(from), ids.indexOf(to)];
      return start === -1 || end < start ? [from, to] : ids.slice(start, end + 1);
    });
  const needs = new Map<string, string[][]>();
  let count = 0;
  const add = (later: string[], earlier: string[]): void => {
    if ((count += later.length * earlier.length) > MAX_STATED)
      throw new FleetError(`${file}: with its ranges written out, the file states over a million dependencies`);
    for (const id of later) if (!needs.get(id)?.push(earlier)) needs.set(id, [earlier]);
  };
  const objectOf = (rest: string): string[] => idsIn(rest.split(CLAUSE_END, 1)[0] ?? '');

  for (const step of steps) add([step.id], textOf(step).split(AFTER).slice(1).flatMap(objectOf));
  for (const sentence of phases.flatMap(({ prose }) => prose).flatMap((line) => line.split(/;|\.\s/))) {
    const isAfter = AFTER.test(sentence);
    const [subject = '', rest = ''] = sentence.split(isAfter ? AFTER : BEFORE, 2);
    if (isAfter) add(idsIn(subject), objectOf(rest));
    else add(objectOf(rest), idsIn(subject));
  }
  return new Map([...needs].map(([id, lists]) => [id, lists.flat()]));
}

function isTestFirst({ heading, title }: SpecKitStep): boolean {
  if (/^\W*(?:\w+ )?tests?\b/i.test(heading) || /\btests? first\b|\btest-first\b/i.test(heading)) return true;
  return (
    /\btests?\b/i.test(title) && /\bfailing\b|\bmust fail\b/i.test(title) && /^(?:write|add|create)\b/i.test(title)
  );
}

/**
 * Tests that are written first pass only when their implementation is whole, so they go to its last open step. That is
 * in their own phase, or in the next if theirs has nothing but tests.
 */
function mergeTests(phases: SpecKitPhase[]): Map<SpecKitStep, SpecKitStep[]> {
  const merged = new Map<SpecKitStep, SpecKitStep[]>();
  let carried: SpecKitStep[] = [];
  for (const phase of phases) {
    const open = [...carried, ...phase.steps.filter(({ isDone }) => !isDone)];
    carried = phase.steps.every(isTestFirst) ? open : [];
    const last = open.findLastIndex((step) => !isTestFirst(step));
    const [implementation, tests] = [open[last], open.slice(0, Math.max(last, 0)).filter(isTestFirst)];
    if (implementation && tests.length > 0) merged.set(implementation, tests);
  }
  return merged;
}
