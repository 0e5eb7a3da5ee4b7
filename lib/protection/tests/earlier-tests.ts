/** Plans the tree on which the test gate runs once more: the new code, with the tests as they were. */
import { isLockfile, isManifest } from '../../workspace/setup/manifest-files.ts';
import { movesIn, type Edit } from '../edits.ts';
import { isSample } from '../paths.ts';
import type { Tree } from '../tree.ts';
import { baseSide, onlyResolves } from './conflicts.ts';
import { followMoves } from './moved-imports.ts';
import type { Range } from './outline.ts';
import { readTestFile } from './test-cases.ts';
import { isAutoloaded, isTestMaterial, testKind } from './test-files.ts';

export interface EarlierTests {
  /** The files that make the run necessary. */
  paths: string[];
  /**
   * How the tree differs from the change's own. A path holds the base's file `from`, with `text` in place of its own
   * if that is set. A path without a value is left out.
   */
  files: Map<string, { from: string; text?: string } | undefined>;
}

export interface Exemptions {
  /** Paths whose new version a person has allowed. */
  isAllowed: (path: string) => boolean;
  /** Changed scripts and settings of a gate. They stay new, and may name the new tests and folders. */
  gateFiles: Set<string>;
  /** Changed files that the runner's settings load. */
  loaded: Set<string>;
}

export async function planEarlierTests(
  edits: Edit[],
  base: Tree,
  { isAllowed, gateFiles, loaded }: Exemptions,
): Promise<EarlierTests | undefined> {
  const isMaterial = (path: string): boolean =>
    (isTestMaterial(path) || loaded.has(path)) &&
    !gateFiles.has(path) &&
    (isSample(path) || !(isManifest(path) || isLockfile(path)));
  const moves = movesIn(edits);
  const movedCode = [...moves].filter(([from]) => !isMaterial(from));
  const movedFolders = new Set(movedCode.map(([from, { path }]) => folderMove(from, path)));
  // A test goes back to its old place, unless the code beside it has left that place too, or the gate has.
  const stayMoved = new Map(
    [...moves].flatMap(([from, { path }]) => {
      const stays = gateFiles.size > 0 || isAllowed(from) || movedFolders.has(folderMove(from, path));
      return !isMaterial(from) || (stays && isMaterial(path)) ? [[from, path] as const] : [];
    }),
  );

  const paths: string[] = [];
  const files: EarlierTests['files'] = new Map();
  for (const edit of edits.filter(({ path, status }) => status !== 'added' && !isAllowed(path))) {
    const { path, before } = edit;
    const now = moves.get(path) ?? edit;
    if (!isMaterial(path)) {
      const text = path.endsWith('.rs') ? withInlineTests(path, before, now.after) : undefined;
      if (text === undefined) continue;
      files.set(now.path, { from: path, text: text === before ? undefined : text });
      paths.push(path);
      continue;
    }
    const place = stayMoved.get(path) ?? path;
    const text = before === undefined ? undefined : earlierText(before, path, place, now, stayMoved);
    // Text that is not UTF-8 would not survive being written again.
    files.set(place, { from: path, text: text === before || text?.includes('\ufffd') ? undefined : text });
    if (place !== now.path || !onlyAddsTests(now.path, text, now.after)) paths.push(path);
  }

  // A new test may need the new version of a helper. What stays new may need the new helpers.
  const keepsNew = edits.some(({ path, status }) => status === 'modified' && isMaterial(path) && isAllowed(path));
  const targets = new Set(stayMoved.values());
  for (const { path, after } of edits.filter(({ path, status }) => status === 'added' && !targets.has(path))) {
    if (!isMaterial(path)) continue;
    if (isAutoloaded(path, after) || loaded.has(path)) {
      if (isAllowed(path)) continue;
      // A project's first tests have no earlier ones, and most runners are red when they find none.
      if ((await base.paths()).some(testKind)) paths.push(path);
    } else if (gateFiles.size > 0 || isDeclared(path, edits) || (keepsNew && !holdsTests(path, after))) continue;
    files.set(path, undefined);
  }

  const isBase = edits.every(({ path, status }) => {
    const restored = files.get(path);
    return files.has(path) && (status === 'added' ? !restored : restored?.text === undefined);
  });
  return paths.length === 0 || isBase ? undefined : { paths: paths.sort(), files };
}

/** `a/x/1.js` to `b/x/1.js` is a move from `a` to `b`. */
function folderMove(from: string, to: string): string {
  const [old, now] = [from.split('/').slice(0, -1), to.split('/').slice(0, -1)];
  while (old.length > 0 && old.at(-1) === now.at(-1)) {
    old.pop();
    now.pop();
  }
  return old.length + now.length === 0 ? from : `${old.join('/')}\0${now.join('/')}`;
}

function earlierText(before: string, path: string, place: string, now: Edit, moves: Map<string, string>): string {
  if (place === now.path && now.after !== undefined && onlyResolves(before, now.after)) return now.after;
  const text = followMoves(baseSide(before), path, place, moves);
  const [declaration] = (place !== path && /^package .*/m.exec(now.after ?? '')) || [];
  return declaration ? text.replace(/^package .*/m, () => declaration) : text;
}

function onlyAddsTests(path: string, earlier: string | undefined, after: string | undefined): boolean {
  if (earlier === undefined || after === undefined) return false;
  const known = new Set(readTestFile(path, earlier).cases.map(({ name }) => name));
  const added = readTestFile(path, after).cases.filter(({ name }) => !known.has(name));
  const lines = (text: string): string =>
    text
      .split('\n')
      .filter((line) => /[^\s;]/.test(line))
      .join('\n');
  return earlier === after || (added.length > 0 && lines(withoutRanges(after, added)) === lines(earlier));
}

const holdsTests = (path: string, text?: string): boolean =>
  !!testKind(path) && readTestFile(path, text).cases.length > 0;

/** Rust does not compile with a `mod` whose file is missing. */
function isDeclared(path: string, edits: Edit[]): boolean {
  const [, name] = /(\w+)(?:\/mod)?\.rs$/.exec(path) ?? [];
  return !!name && edits.some((edit) => !isTestMaterial(edit.path) && edit.after?.includes(`mod ${name};`));
}

/** A Rust source file with the tests that it had, if they were edited or removed. */
function withInlineTests(path: string, before = '', after: string | undefined): string | undefined {
  if (after === undefined || onlyResolves(before, after)) return undefined;
  const [old, now] = [baseSide(before), after].map((text) => {
    const { outline, isUnreadable } = readTestFile(path, text);
    if (isUnreadable) return undefined;
    let reached = 0;
    const outermost = outline.blocks.filter(({ start, end }) => start >= reached && (reached = end) > 0);
    // A test in a module of the product's cannot be restored at the top of the file.
    const ranges = outermost.filter(
      ({ kind, head, end }) =>
        kind === 'test' || (kind === 'group' && /\bcfg\(.*\btest\b/.test(head) && text[end - 1] === '}'),
    );
    return {
      code: withoutRanges(text, ranges),
      tests: ranges.map(({ start, end }) => text.slice(start, end)).join('\n'),
    };
  });
  if (!old?.tests || !now) return undefined;
  if (onlyAddsTests(path, old.tests, now.tests)) return undefined;
  return now.code.trim() === old.code.trim() ? baseSide(before) : `${now.code.trimEnd()}\n\n${old.tests}\n`;
}

/** The text without these ranges, which come in the order of their starts. */
function withoutRanges(text: string, ranges: Range[]): string {
  let [kept, at] = ['', 0];
  for (const { start, end } of ranges) {
    kept += text.slice(at, start);
    at = Math.max(at, end);
  }
  return kept + text.slice(at);
}
