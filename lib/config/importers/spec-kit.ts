/** Turns the order that a spec-kit `tasks.md` implies into needs. */
import { FleetError } from '../../errors.ts';
import { literalScope } from '../../globs/scope.ts';
import { printable } from '../../text/format.ts';
import { notesOnUnreadLines } from './checkboxes.ts';
import { renameRepeats } from './repeats.ts';
import { noteOn, type ImportedItem, type ImportSource } from './source.ts';
import { readPhases, STEP_ID, type SpecKitPhase, type SpecKitStep } from './spec-kit-lines.ts';

const ID_RANGE = new RegExp(String.raw`\b(${STEP_ID})(?:\s?(?:[-–—]|\.{2,3}|to|through)\s?(${STEP_ID}))?`, 'g');
const AFTER = /\b(?:depends?(?: on)?|dependenc(?:y|ies)|deps|blocked by|requires|after)\b/i;
const BEFORE = /\b(?:blocks?|before)\b/i;
const CLAUSE_END = /[);→]|->|\.\s|\n\s*[-*\n]|\b(?:then|but|blocks?|before|parallel)\b/i;
const MAX_STATED = 1_000_000;
/** The default limit. A task that names more files gets a `max_files` of its own. */
const MANY_FILES = 50;
const TESTS_MUST_PASS =
  'The code under test is already written, so these tests must pass, whatever the text above says. Fix any fault that they find.';

export function readSpecKit(source: string, file: string): ImportSource {
  const text = printable(source);
  const { title, phases: sections } = readPhases(text);
  const { items: all, written, notes } = renameRepeats(sections.flatMap(({ steps }) => steps));
  let taken = 0;
  for (const section of sections) section.steps = all.slice(taken, (taken += section.steps.length));
  const phases = sections.filter(({ steps }) => steps.length > 0);
  const stated = statedNeeds(sections, written, file);
  const moved = moveTests(phases);
  const places = new Map(phases.flatMap(({ steps }) => steps).map(({ id }, place) => [id, place]));

  const items: ImportedItem[][] = [];
  let unfinished: string[] = [];
  for (const [index, phase] of phases.entries()) {
    const { steps } = phase;
    if (steps.length === 0) continue;
    const id = `phase-${index + 1}`;
    const status = steps.every(({ isDone }) => isDone) ? 'done' : 'open';
    const needs = status === 'open' ? unfinished : [];
    if (status === 'open') unfinished = [id];
    const implied = impliedNeeds(steps);
    const tasks = steps.map((step): ImportedItem => {
      const isLaterTest = (need: string): boolean =>
        moved.has(need) && (places.get(need) ?? 0) > (places.get(step.id) ?? 0);
      const own = (stated.get(step.id) ?? []).filter((need) => need !== step.id && !isLaterTest(need));
      return { ...itemOf(step, moved.has(step.id)), parent: id, needs: [...(implied.get(step) ?? []), ...own] };
    });
    items.push([{ id, title: phase.title || 'Tasks', text: phase.prose.join('\n'), status, needs, holds: [] }], tasks);
  }
  const feature = title.replace(/^\W*(?:implementation )?tasks\b\W*/i, '');
  const lines = all.map(({ id, isDone, line, details }) => ({
    id,
    isDone,
    lines: Array.from({ length: details.length + 1 }, (_, offset) => line + offset),
  }));
  notes.push(
    ...noteOn('These tests run after their implementation, because failing tests cannot land', [...moved]),
    ...notesOnUnreadLines(text, lines),
  );
  return {
    name: feature || 'spec-kit',
    goal: feature || 'Finish the open tasks of this feature.',
    items: items.flat(),
    notes,
  };
}

const textOf = ({ title, details }: SpecKitStep): string => [title, ...details].join('\n').trim();

function itemOf(step: SpecKitStep, isMovedTest: boolean): Omit<ImportedItem, 'needs'> {
  const scope = [...new Set(pathsIn(step.title))];
  return {
    id: step.id,
    title: step.title,
    text: isMovedTest ? `${textOf(step)}\n\n${TESTS_MUST_PASS}` : textOf(step),
    status: step.isDone ? 'done' : 'open',
    holds: step.holds,
    fields: { scope, ...(scope.length > MANY_FILES && { max_files: scope.length }) },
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
function impliedNeeds(steps: SpecKitStep[]): Map<SpecKitStep, string[]> {
  const needs = new Map<SpecKitStep, string[]>();
  let [before, group]: [string[], SpecKitStep[]] = [[], []];
  for (const step of steps.filter(({ isDone }) => !isDone)) {
    const joins = step.isParallel && group[0]?.isParallel && group[0].heading === step.heading;
    if (!joins) [before, group] = [group.map(({ id }) => id), []];
    group.push(step);
    needs.set(step, before);
  }
  return needs;
}

/** From "(depends on T012)" in a step, and from lines such as "T008 blocks T009" anywhere else. */
function statedNeeds(phases: SpecKitPhase[], written: Map<string, SpecKitStep[]>, file: string): Map<string, string[]> {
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

  for (const step of steps) {
    // Of the steps that share an id, the nearest one above is meant.
    const nearest = (id: string): string => written.get(id)?.findLast(({ line }) => line < step.line)?.id ?? id;
    add([step.id], textOf(step).split(AFTER).slice(1).flatMap(objectOf).map(nearest));
  }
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
 * Tests that are written first pass only when their implementation is whole, so they move behind its last open step.
 * That is in their own phase, or in the next if theirs has nothing but tests. Returns the ids of those that moved.
 */
function moveTests(phases: SpecKitPhase[]): Set<string> {
  const moved = new Set<SpecKitStep>();
  const isOpenTest = (step: SpecKitStep): boolean => !step.isDone && isTestFirst(step);
  let waiting: SpecKitPhase[] = [];
  for (const phase of phases) {
    if (phase.steps.every(isTestFirst)) {
      waiting.push(phase);
      continue;
    }
    // A closing step such as "Run the tests" stays last.
    const end =
      phase.steps.findLastIndex(
        (step) => !step.isDone && !isTestFirst(step) && !/^(?:run|verify)\b/i.test(step.title),
      ) + 1;
    const [before, after] = [phase.steps.slice(0, end), phase.steps.slice(end)];
    const tests = end === 0 ? [] : [...waiting.flatMap(({ steps }) => steps), ...before].filter(isOpenTest);
    for (const test of tests) moved.add(test);
    for (const earlier of waiting) earlier.steps = earlier.steps.filter((step) => !moved.has(step));
    phase.steps = [...before.filter((step) => !moved.has(step)), ...tests, ...after];
    waiting = [];
  }
  return new Set([...moved].map(({ id }) => id));
}
