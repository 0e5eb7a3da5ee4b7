/** Finds the tests that a change deletes, skips, cuts off, or moves to where the gate does not run them. */
import { oneLine } from '../../text/format.ts';
import { movesIn, stemOf, type Edit } from '../edits.ts';
import { folderOf, inside, isSample } from '../paths.ts';
import { baseSide, epicSide } from './conflicts.ts';
import { matchCases } from './match-cases.ts';
import type { SkipMarker } from './skip-markers.ts';
import { matchesOf } from './syntax.ts';
import { isTestScript, readTestFile, type TestCase, type TestFile } from './test-cases.ts';
import { isAutoloaded, isProgram, languageOf, mayHoldTests, testKind } from './test-files.ts';
import type { TestGate } from './test-gate.ts';

export interface Removal {
  path: string;
  why: string;
}

/** One file on both sides of a change. */
interface FilePair {
  /** Where it was, unless it is new. */
  path: string;
  edit: Edit;
  isNew: boolean;
  /** Two versions where the earlier text holds conflicts. */
  before: TestFile[];
  after: TestFile;
}

/** @param loaded Changed files that the runner's settings load. */
export async function removedTests(edits: Edit[], gate: TestGate, loaded: Set<string>): Promise<Removal[]> {
  const moves = movesIn(edits);
  const targets = new Set(moves.values());
  const pairs: FilePair[] = [];
  const removals: Removal[] = [];
  for (const source of edits.filter((edit) => !targets.has(edit))) {
    const { path, before = '', status } = source;
    const edit = moves.get(path) ?? source;
    if (!languageOf(path) || (isSample(path) && isSample(edit.path))) continue;
    if (!mayHoldTests(path) && !mayHoldTests(edit.path) && !loaded.has(path)) {
      removals.push(...exitsOnImport(before, edit));
      continue;
    }
    const sides = [...new Set([baseSide(before), epicSide(before)])].map((text) => readTestFile(path, text));
    // Under its old name, so that a new extension does not hide where its tests went.
    const after = readTestFile(languageOf(edit.path) ? edit.path : path, edit.after);
    if (![...sides, after].some(({ isUnreadable }) => isUnreadable)) {
      pairs.push({ path, edit, isNew: status === 'added', before: sides, after });
    } else if (
      status === 'added' ? /exit|\.only\b/i.test(edit.after ?? '') : !path.endsWith('.rs') || /test[\]!]/.test(before)
    ) {
      removals.push({ path, why: 'it is too large or too deeply nested to tell which tests still run' });
    }
  }

  removals.push(...(await lostCases(pairs, gate)));
  for (const pair of pairs) removals.push(...(await crossFileMarkers(pair, pairs, gate)), ...lostIncludes(pair, edits));
  return removals;
}

async function lostCases(pairs: FilePair[], gate: TestGate): Promise<Removal[]> {
  const earlier = pairs.flatMap(earlierCases);
  const later = pairs.flatMap(({ before, after, edit }) => {
    const isScript = before.some(isTestScript) ? /\S/.test(after.outline.code) : isTestScript(after);
    return [...after.cases, ...(isScript ? [after.script] : [])].map((test) => ({ ...test, path: edit.path }));
  });
  const byPath = new Map(pairs.map((pair) => [pair.path, pair]));
  const matched = matchCases(earlier, later, (path) => byPath.get(path)?.edit.path ?? path);
  const markersBefore = markersReaching(pairs.flatMap(({ before }) => before));
  const markersAfter = markersReaching(pairs.map(({ after }) => after));

  const outcomeOf = async (test: TestCase): Promise<string | undefined> => {
    const now = matched.get(test);
    // What is left of a case that is no longer declared as one can read like a script.
    if (!now || (test.name && !now.name)) return 'deleted';
    if (now.path !== test.path && !(await gate.stillRuns(test.path, now.path)))
      return `moved to ${now.path}, where the test gate may not run it`;
    const known = markersBefore(test);
    const [added] = newMarkers(known, markersAfter(now)).filter(({ row }) => !row || test.head.includes(row));
    if (added) return `switched off by ${added.label}`;
    const isEmptied =
      test.asserts && !now.asserts && now.words.every((word) => test.words.includes(word) || FILLER.test(word));
    return isEmptied ? 'left without an assertion' : undefined;
  };

  const groups = new Map<string, { path: string; outcome: string; names: string[] }>();
  for (const test of earlier) {
    const outcome = await outcomeOf(test);
    if (!outcome) continue;
    const group = groups.get(`${test.path}\0${outcome}`) ?? { path: test.path, outcome, names: [] };
    groups.set(`${test.path}\0${outcome}`, group);
    if (test.name) group.names.push(test.name);
  }
  return [...groups.values()].map(({ path, outcome, names }) => ({ path, why: `${outcome}${nameList(names)}` }));
}

const FILLER = /^(?:pass|return|true|True|1|0|ok|toBe\w*|assert\w*|expect)$/;
const MAX_NAMED_TESTS = 5;

function nameList(names: string[]): string {
  const shown = names.slice(0, MAX_NAMED_TESTS).map((name) => `"${oneLine(name, 80)}"`);
  const more = names.length > shown.length ? ` and ${names.length - shown.length} more` : '';
  return names.length > 0 ? `: ${shown.join(', ')}${more}` : '';
}

function earlierCases({ before }: FilePair): TestCase[] {
  const [first = [], second = []] = before.map((file) => (isTestScript(file) ? [file.script] : file.cases));
  return [...first, ...second.filter(({ fullName }) => !first.some((test) => test.fullName === fullName))];
}

/** A test's own markers, and those of the helpers that it uses from these files. */
function markersReaching(files: TestFile[]): (test: TestCase) => SkipMarker[] {
  const inHelpers = files.flatMap(({ markers }) =>
    markers.filter(({ owner, reach }) => owner?.kind === 'helper' && !reach),
  );
  return (test) => [...test.markers, ...inHelpers.filter(({ owner }) => test.uses.has(owner?.name ?? ''))];
}

function newMarkers(before: SkipMarker[], after: SkipMarker[]): SkipMarker[] {
  const known = before.map(({ key }) => key);
  return after.filter(({ key }) => !known.includes(key) || !known.splice(known.indexOf(key), 1));
}

/** New markers that act on tests in other files: a focus, an exit, or a skip in something that they share. */
async function crossFileMarkers(
  { path, edit, isNew, before, after }: FilePair,
  pairs: FilePair[],
  gate: TestGate,
): Promise<Removal[]> {
  const isTest = testKind(path) !== undefined && (after.cases.length > 0 || isTestScript(after));
  const helpers = new Set(before.flatMap(({ outline }) => outline.blocks.map(({ name }) => name)));
  const reachesOtherFiles = ({ reach, owner }: SkipMarker): boolean => {
    if (reach) return true;
    return owner ? owner.kind === 'helper' && helpers.has(owner.name) : after.cases.length === 0 && !isTest;
  };
  const named = ({ markers }: TestFile): SkipMarker[] =>
    markers.map((marker) => ({
      ...marker,
      key: marker.reach === 'exit' ? marker.key : `${marker.key} ${marker.owner?.name}`,
    }));
  const added = newMarkers(before.flatMap(named), named(after)).filter(reachesOtherFiles);

  for (const { label, reach } of added) {
    if (isNew && reach !== 'focus') {
      const isImported = pairs.some((other) => !other.isNew && other.edit.after?.includes(stemOf(path)));
      const isLoaded =
        isAutoloaded(path, edit.after) && (reach === 'exit' || (await gate.base.hasFolder(folderOf(path))));
      if (!(isTest ? !gate.isolatesFiles(path) : isImported || isLoaded)) continue;
    }
    const effect =
      reach === 'focus' ? 'switches the other tests off' : reach ? 'ends the run early' : 'switches tests off';
    return [{ path, why: `it adds ${label}, which ${effect}` }];
  }
  return [];
}

/** A module that ends the process as it is loaded ends every test that imports it. */
function exitsOnImport(before: string, { path, after = '' }: Edit): Removal[] {
  if (!/\.(?:[cm]?[jt]sx?|py|rb)$/.test(path) || !/exit|quit/i.test(after) || isProgram(path, after)) return [];
  const [old = [], now = []] = [baseSide(before), after].map((text) => readTestFile(path, text).exitsAtTop);
  const exit = now[old.length];
  return exit ? [{ path, why: `it adds ${exit.label}, which ends every test that loads this file` }] : [];
}

/** A file of tests that stays, while the `mod tests;` or `require('./a.test')` that brought it in goes. */
function lostIncludes({ path, edit, before, after }: FilePair, edits: Edit[]): Removal[] {
  const included = ({ outline }: TestFile): string[] => {
    const heads = new Map(outline.blocks.map(({ body, head }) => [body, head]));
    return matchesOf(outline.code, outline.syntax.include).flatMap(({ indices }) => {
      const name = outline.text.slice(...(indices?.groups?.name ?? [0, 0]));
      const head = heads.get(indices?.groups?.name?.[1] ?? -1) ?? '';
      const holdsTests = path.endsWith('.rs')
        ? testKind(path) !== undefined || /\btests?\b/.test(head)
        : name.startsWith('.') &&
          inside(folderOf(path), name.replace(/(?<!\.(?:[cm]?[jt]sx?|css))$/, '.js')).some((file) => testKind(file));
      // A condition on the declaration makes it another one.
      const conditions = head.match(/cfg\((?!test\)).*/g) ?? [];
      return holdsTests ? [[name, ...conditions].join(' ')] : [];
    });
  };
  const kept = included(after);
  const isGone = (name: string): boolean =>
    edits.some(
      ({ path, status }) => status === 'deleted' && path.split(/[/.]/).includes(stemOf(name).split(/[ .]/)[0] ?? ''),
    );
  const lost = before.flatMap(included).filter((name) => !kept.includes(name) && !isGone(name));
  return edit.status === 'deleted' || lost.length === 0
    ? []
    : [{ path, why: `it no longer loads the tests in${nameList(lost).slice(1)}` }];
}
