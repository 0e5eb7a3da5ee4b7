/** The test cases of a file, each with what switches it off. */
import { groupBy } from '../../group-by.ts';
import { Outline, TooComplexError, type Block, type Range } from './outline.ts';
import { skipMarkersIn, withoutLayout, type SkipMarker } from './skip-markers.ts';
import { hasAssertion, SYNTAX, type Syntax } from './syntax.ts';
import { languageOf, testKind } from './test-files.ts';

export interface TestCase extends Range {
  path: string;
  /** Empty for a script that is one test as a whole. */
  name: string;
  /** With the names of the groups around it. */
  fullName: string;
  /** Its annotations, without their layout. */
  head: string;
  /** The words of its body. */
  words: string[];
  /** The identifiers that it uses, and that the annotations of its groups use. */
  uses: Set<string>;
  asserts: boolean;
  markers: SkipMarker[];
}

export interface TestFile {
  outline: Outline;
  cases: TestCase[];
  /** The whole file as one case. */
  script: TestCase;
  markers: SkipMarker[];
  /** Its exits that run as soon as it is loaded. */
  exitsAtTop: SkipMarker[];
  /** Set if it is too large or too deeply nested to read. It then counts as empty. */
  isUnreadable?: boolean;
}

const MAX_CHARS = 1_000_000;

const wordsOf = (text: string): string[] => text.match(/[\p{L}\p{N}_$]+/gu) ?? [];

/** A file that is missing or in no known language reads as an empty one. */
export function readTestFile(path: string, text = ''): TestFile {
  try {
    if (text.length <= MAX_CHARS) return read(path, languageOf(path) ? text : '');
  } catch (error) {
    if (!(error instanceof TooComplexError)) throw error;
  }
  return { ...read(path, ''), isUnreadable: true };
}

function read(path: string, text: string): TestFile {
  const language = languageOf(path);
  const outline = new Outline(text, SYNTAX[language ?? 'other']);
  const markers = skipMarkersIn(outline).filter((marker) => language !== 'rust' || isAboutTests(marker, path, outline));
  const counts = new Map<string, number>();
  for (const word of wordsOf(outline.code)) counts.set(word, (counts.get(word) ?? 0) + 1);
  const whole: Block = { kind: 'test', name: '', head: '', start: 0, body: 0, end: outline.code.length };

  const skips = groupBy(markers, ({ owner, reach }) => (!reach && owner?.kind !== 'helper' ? [owner] : []));

  const caseOf = (block: Block): TestCase => {
    const around = outline.around(block.start).filter((other) => other !== block && block !== whole);
    const groups = around.filter(({ kind }) => kind === 'group' || kind === 'test');
    const own = [undefined, ...groups, block].flatMap((owner) => skips.get(owner) ?? []);
    outline.spend(block.end - block.start + own.length);
    return {
      path,
      name: block.name,
      fullName: [...groups, block].map(({ name }) => name).join(' > '),
      head: withoutLayout(outline.text.slice(block.start, block.body - block.name.length)),
      start: block.start,
      end: block.end,
      words: wordsOf(outline.text.slice(block.body, block.end)),
      uses: new Set(wordsOf([...groups.map(({ head }) => head), outline.code.slice(block.start, block.end)].join(' '))),
      asserts: hasAssertion(outline.code.slice(block.body, block.end), outline.syntax),
      markers: [...own, ...around.flatMap((other) => enclosingMarkers(other, outline.syntax, counts))],
    };
  };

  const cases = outline.blocks.filter(({ kind }) => kind === 'test').map(caseOf);
  // Python and Ruby keep only the last definition of a name.
  const kept = language === 'python' || language === 'ruby' ? lastDefinitions(cases, outline) : cases;
  const exitsAtTop = markers.filter(({ reach, start }) => reach === 'exit' && outline.isAtTop(start));
  return { outline, cases: kept, script: caseOf(whole), markers, exitsAtTop };
}

function lastDefinitions(cases: TestCase[], { code }: Outline): TestCase[] {
  const last = new Map(cases.map((each) => [each.fullName, each]));
  return cases.filter(
    (each) => last.get(each.fullName) === each || /^[xf]?it\b/.test(code.slice(each.start, each.end)),
  );
}

/** Most of a Rust file is the product, which may exit, return and depend on the platform as it likes. */
function isAboutTests({ label, owner, start }: SkipMarker, path: string, outline: Outline): boolean {
  if (owner?.kind === 'test' || outline.code.startsWith('#![', start)) return true;
  if (label.startsWith('#[')) return owner?.kind === 'group' && start < owner.body;
  return !!testKind(path) || outline.around(start).some(({ head }) => /\bcfg\(test\)/.test(head));
}

/**
 * How a block keeps the tests inside it from being found, if it can.
 * @param counts How often the file has each identifier.
 */
function enclosingMarkers(
  { kind, name, head, start }: Block,
  { isCollected }: Syntax,
  counts: Map<string, number>,
): SkipMarker[] {
  if (kind === 'condition') return [{ label: 'a condition', key: withoutLayout(name), start }];
  const isIgnored = kind === 'helper' || (kind === 'group' && isCollected && !isCollected.test(head));
  return isIgnored && counts.get(name) === 1 ? [{ label: `${name}, which nothing runs`, key: 'unused', start }] : [];
}

/** Whether a file that declares no test case is itself a test. */
export function isTestScript({ cases, script, outline }: TestFile): boolean {
  const kind = testKind(script.path);
  if (cases.length > 0 || !kind || !/\S/.test(outline.code)) return false;
  // These runners find functions, so a file without any holds only helpers.
  if (/\.(?:go|rs|java)$/.test(script.path)) return false;
  return kind === 'named' || (script.asserts && !/\bexports?\b/.test(outline.code)) || script.path.endsWith('.sh');
}
