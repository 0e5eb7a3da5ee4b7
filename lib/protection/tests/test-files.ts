/** Which files are tests, by the conventions of their runners. */
import { isSample, nameOf } from '../paths.ts';

export type Language = 'javascript' | 'python' | 'rust' | 'go' | 'jvm' | 'ruby' | 'shell' | 'other';

interface Convention {
  extension: RegExp;
  /** The names of tests, wherever they are. */
  named?: RegExp;
  /** Whether any file in a folder of tests is one. */
  placed?: boolean;
}

const CONVENTIONS: Record<Language, Convention> = {
  javascript: { extension: /\.[cm]?[jt]sx?$/, named: /[._-](?:test|spec|cy)\.\w+$|^test[._-]/, placed: true },
  python: { extension: /\.py$/, named: /^test_|_test\.py$|^tests?\.py$/ },
  rust: { extension: /\.rs$/, named: /(?:^|_)tests?\.rs$/, placed: true },
  go: { extension: /\.go$/, named: /^[^_].*_test\.go$/ },
  jvm: { extension: /\.(?:java|kt|scala|groovy)$/, named: /^Test|(?:Tests?|TestCase|IT|Spec|Suite)\.\w+$/ },
  ruby: { extension: /\.rb$/, named: /^test_|^spec_(?!helper)|_(?:test|spec)\.rb$/ },
  shell: { extension: /\.(?:sh|bash|bats)$/, named: /^test_|[._]test\.|\.bats$/, placed: true },
  other: {
    extension: /\.(?:c|cc|cpp|cs|php|swift|exs|dart|lua|t|feature)$/,
    named: /^test_|_(?:test|spec)\.|Tests?\.|\.(?:t|feature)$/,
  },
};

const TEST_FOLDER = /(?:^|\/)(?:tests?|specs?|__tests__|e2e|[a-z]+Test)\//;
const SUPPORT =
  /(?:^|\/)(?:_*(?:test[_-]?)?(?:helpers?|support|utils?|common|mocks?|setup|data|run(?:ner|[_-]?(?:all|tests))?|all)_*)[/.]/i;
/** Where `test.js` is the script that runs the tests. */
const SCRIPT_FOLDER = /^(?:scripts?|bin|tools|ci)\//;

export function languageOf(path: string): Language | undefined {
  return (Object.keys(CONVENTIONS) as Language[]).find((language) => CONVENTIONS[language].extension.test(path));
}

/** What makes the file a test, if it is one. */
export function testKind(path: string): 'named' | 'placed' | undefined {
  const language = languageOf(path);
  if (!language || isSample(path) || /(?:^|\/)\./.test(path)) return undefined;
  const { named, placed } = CONVENTIONS[language];
  const name = nameOf(path);
  const folder = TEST_FOLDER.exec(path);
  if (language === 'jvm' && !folder) return undefined;
  if (SCRIPT_FOLDER.test(path) && /^test[.-]|^test_.*\.sh$/.test(name)) return undefined;
  if (named?.test(name) && !/^test[_-]?(?:helper|util|setup)s?\./i.test(name)) return 'named';
  return placed && folder && !SUPPORT.test(path.slice(folder.index)) ? 'placed' : undefined;
}

/** Whether a file that a gate runs is a test to edit, and not the script that runs the tests. */
export function isOneTest(path: string): boolean {
  const kind = testKind(path);
  return kind === 'named' || (kind === 'placed' && languageOf(path) !== 'shell');
}

/** Whether the runner that took the old path can be expected to take the new one. */
export function staysATest(from: string, to: string): boolean {
  const kind = testKind(to);
  return (
    languageOf(from) === languageOf(to) &&
    (kind === 'named' || kind === testKind(from) || (!!kind && to.includes('__tests__/')))
  );
}

/** Whether a skip marker in this file would count. Helpers can skip for their tests, and Rust tests live in the source. */
export function mayHoldTests(path: string): boolean {
  const language = languageOf(path);
  if (!language || isSample(path)) return false;
  return language === 'rust' || isTestMaterial(path);
}

const SETUP_FILE =
  /^(?:conftest\.py|(?:jest|vitest|mocha|karma)[.-]setup\b.*|setup[-._]?(?:tests?|jest|vitest)\..*|(?:spec|rails|test)_helper\.\w+)$/i;
const MATERIAL =
  /(?:^|\/)(?:_*fixtures?_*|testdata|__(?:\w+_)?snapshots__|__mocks__|test[-_]?(?:utils?|helpers?|setup|support)s?)[/.]|\.(?:snap|(?:test|spec)-d\.ts)$/i;

/** Whether the file is a test, or a helper, fixture or snapshot of one. */
export function isTestMaterial(path: string): boolean {
  if (/(?:^|\/)(?:node_modules|vendor|third_party)\//.test(path.replace(/(?:fixtures?_*|testdata)\/.*/s, '')))
    return false;
  // Specifications in prose share their folder's name with RSpec's tests.
  if (/^(?:docs?\/|specs?\/.*\.md$)/.test(path) && !testKind(path)) return false;
  return !!testKind(path) || TEST_FOLDER.test(path) || MATERIAL.test(path) || SETUP_FILE.test(nameOf(path));
}

/** Whether a runner loads the file for other tests, though none of them names it. */
export function isAutoloaded(path: string, text = ''): boolean {
  if (isSample(path)) return false;
  if (path.endsWith('_test.go')) return /^func (?:TestMain|init)\(/m.test(text);
  if (nameOf(path) === '__init__.py') return /\S/.test(text);
  return SETUP_FILE.test(nameOf(path)) || /(?:^|\/)(?:__mocks__|spec\/(?:support|helpers))\//.test(path);
}

/** Whether the file is started, and not imported. */
export function isProgram(path: string, text: string): boolean {
  return (
    text.startsWith('#!') ||
    /(?:^|\/)(?:scripts?|bin|tools|ci|examples?|bench\w*|docs?|\.\w+)\/|(?:^|\/)(?:cli|_*main_*)\.\w+$/.test(path)
  );
}
