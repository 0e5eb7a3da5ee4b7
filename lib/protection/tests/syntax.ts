/** How each language declares its tests, and what switches them off. Patterns are matched against `bareCode`. */
import type { Language } from './test-files.ts';

export interface Syntax {
  /** Comments and strings, in which a marker is only text. */
  inert: RegExp[];
  /** Whether indentation, and not a bracket, ends a block. */
  isIndented?: boolean;
  /** The start of a decorator or an attribute. It belongs to the next declaration. */
  annotation?: RegExp;
  /** A function or a variable. This pattern and the next capture its `name`. */
  definition?: RegExp;
  /** A class or a module. */
  container?: RegExp;
  /** What makes a definition a test, in its annotations or its name. */
  isTest?: RegExp;
  /** Which containers the runner looks into, if not all. */
  isCollected?: RegExp;
  /** Definitions that apply to the tests around them without being named there. */
  isAutomatic?: RegExp;
  /** Calls that declare a test or a group, up to the arguments that hold its title. */
  testCall?: RegExp;
  groupCall?: RegExp;
  /** A statement that brings in another file of tests, and captures its `name`. */
  include?: RegExp;
  /** These switch off the tests that they stand in. */
  skips: RegExp[];
  /** These switch off all the other tests. */
  focuses?: RegExp[];
  /** These end the process with success. */
  exits?: RegExp[];
  /** These do so too, unless a test is running, which they fail. */
  caughtExits?: RegExp[];
  assertion?: RegExp;
}

// These match an unclosed comment or string too. A pattern that failed at the end would be retried from every later start.
const BLOCK_COMMENT = /\/\*[^]*?(?:\*\/|(?![^]))/;
const LINE_COMMENT = /\/\/.*/;
const HASH_COMMENT = /#.*/;
const DOUBLE_QUOTED = /"(?:\\.|[^"\\\n])*"?/;
const QUOTED = /"(?:\\.|[^"\\\n])*"?|'(?:\\.|[^'\\\n])*'?/;
const TRIPLE_QUOTED = /"""[^]*?"""|'''[^]*?'''/;

const pattern = (...template: Parameters<typeof String.raw>): RegExp => new RegExp(String.raw(...template));
const JS_NAME = String.raw`(?<![\w$.])(?:Deno\.)?(?:describe|it|test|suite|context|specify|bench|tap|QUnit)`;
const JS_TEST = String.raw`${JS_NAME}(?:\s*\.\s*\w+){0,6}`;
const JS_MODIFIERS = String.raw`(?:\s*\??\.\s*(?:skip|only|todo|each|for|concurrent|sequential|serial|parallel|failing|fails?|fixme|ignore|skipIf|runIf|if)\b){0,6}`;
const jsOption = (keys: string): RegExp =>
  pattern`(?=${keys})(?<=(?:${JS_TEST}|\bt\.test)\s*\((?:\s*["'\x60][ \n]*["'\x60]\s*,)?\s*\{[^{}]{0,200})\b(?:${keys})\s*:(?!\s*false\b)`;

/** `it(…)`, `it.each(…)(…)`, or `(isLinux ? it : it.skip)(…)`. */
function jsCall(names: string): RegExp {
  const callee = String.raw`(?<![\w$.]|function\s)[xf]?(?:${names})${JS_MODIFIERS}`;
  return pattern`(?:\((?<=^[ \t;]*\()[^\n?]{1,200}\?\s*${callee}\s*:\s*${callee}\s*\)|${callee})(?=\s*[(\x60])`;
}

/** Looks for the words first: looking behind from every column of a blanked comment would take quadratic time. */
const rubyStatement = (words: string, next: string): RegExp =>
  pattern`\b(?=${words})(?<=^[ \t]*|[;{] *|\bRSpec\.)(?:${words})(?=[ \t]*(?:${next}))`;
const rubyTag = (tags: string): RegExp =>
  pattern`(?=:?(?:${tags}))(?<=^[ \t]*(?:RSpec\.)?(?:it|describe|context|specify|scenario)\b.{0,200}, *)(?::(?:${tags})\b|(?:${tags}):(?! *false))`;
const RUBY_ARGUMENTS = String.raw`$|["'(}]|(?:if|unless|do)\b`;

export const SYNTAX: Record<Language, Syntax> = {
  javascript: {
    inert: [
      LINE_COMMENT,
      BLOCK_COMMENT,
      DOUBLE_QUOTED,
      // An apostrophe in JSX opens no string.
      /(?<!\w)'(?:\\.|[^'\\\n])*'?|'(?:\\.|[^'\\\n])*'/,
      /`(?:\\[^]|\$\{[^{}`]{0,200}`[^`]{0,500}`|[^`\\])*`?/,
      /(?<=(?:[(,=:!&|?[]|=>|return)\s{0,40})\/(?:\\.|\[(?:\\.|[^\]\\\n]){0,100}\]|[^/\\\n[]){1,300}\//,
    ],
    definition: /\b(?:function[\s*]+|(?:const|let|var)\s+(?=[\w$]+\s*[:=])|exports\.(?=[\w$]+\s*=))(?<name>[\w$]+)/,
    testCall: jsCall(String.raw`it|specify|(?:(?:Deno|QUnit|tap|t)\.)?test`),
    groupCall: jsCall(String.raw`(?:test\.)?describe|suite|context`),
    include: /^(?:require\(|import\s+)["'](?<name>[^"'\n]+)["']/,
    skips: [
      pattern`${JS_TEST}\s*\??\.\s*(?:skip|todo|skipIf|runIf|if|failing|fails?|fixme|ignore)\b`,
      /(?<![\w$.])x(?:it|describe|test|context|specify)(?=\s*\(\s*["'`]|\.each\b)/,
      /(?<![\w$.])(?:this|t|ctx|testInfo)\.(?:skip|todo)(?=\s*\(\s*["'`)])/,
      /(?<![\w$.])(?:skip|pending)(?=\(\s*["'`)])/,
      jsOption('skip|todo|ignore'),
    ],
    focuses: [
      pattern`${JS_TEST}\s*\??\.\s*only\b`,
      /(?<![\w$.])f(?:it|describe|test|context|specify)(?=\s*\(\s*["'`]|\.each\b)/,
      jsOption('only'),
    ],
    exits: [/\b(?:process|Deno)\s*\.\s*(?:exit|reallyExit)\s*\(\s*0?\s*\)/, /\bprocess\.exitCode\s*=\s*0/],
  },
  python: {
    inert: [HASH_COMMENT, TRIPLE_QUOTED, QUOTED],
    isIndented: true,
    annotation: /@(?<=^[ \t]*@)[\w.]+/,
    definition: /(?:\b(?:async +)?def +|^(?=\w+ *(?::[^=\n]{1,100})?=))(?<name>\w+)/,
    container: /\bclass +(?<name>\w+)/,
    isTest: /(?<!\bfixture\b[^]*)\bdef +test/,
    isCollected: /\bclass +(?:Test|\w+\()/,
    isAutomatic: /\bautouse\b|^(?:pytestmark|__test__)\b|\bdef +(?:set_?[uU]p|pytest_|load_tests)/,
    skips: [
      /\b(?:pytest\.)?mark\.(?:skip|skipif|xfail)\b/,
      /\bpytest\.(?:skip|xfail|importorskip)\b/,
      /@(?:\w+\.)?(?:skip\w*|expectedFailure|(?:requires|needs)_\w+)\b/,
      /\.skipTest\b|\braise\s+(?:unittest\.)?SkipTest\b|\b__test__\s*=\s*False|(?<![\w.])skip(?=\()/,
    ],
    exits: [/\b_exit\(\s*0\s*\)/, /\bpytest\.exit\b/],
    caughtExits: [/(?<![\w.])(?:sys\.exit|exit|quit)\(\s*(?:0|None)?\s*\)/, /\braise +SystemExit\b(?!\((?!0?\)))/],
  },
  rust: {
    inert: [
      LINE_COMMENT,
      BLOCK_COMMENT,
      /\br(?<hashes>#*)"[^]*?(?:"\k<hashes>|(?![^]))/,
      /'(?:\\.|[^'\\])'/,
      /"(?:\\[^]|[^"\\])*"?/,
    ],
    annotation: /#(?=\[)/,
    definition: /\b(?:pub(?:\(\w+\))? +)?(?:(?:async|unsafe|const) +){0,5}fn +(?<name>\w+)/,
    container: /\b(?:pub(?:\(\w+\))? +)?mod +(?<name>\w+)/,
    isTest: /#\[\s*(?:\w+::)*(?:\w+_|rs)?test(?:_case)?\b/,
    testCall: /\b(?:[a-z]{0,20}_?)?test!(?=\()/,
    include: /\bmod +(?<name>\w+) *;/,
    skips: [/#\[\s*(?:cfg_attr\s*\([^\]]*,\s*)?(?:ignore|should_panic)\b/, /#!?\[\s*cfg(?=\s*\((?!\s*test\s*\)))/],
    exits: [/\bexit\(\s*0\s*\)/],
  },
  go: {
    inert: [/\/\/(?!go:build).*/, BLOCK_COMMENT, QUOTED, /`[^`]*`/],
    definition: /^func +(?:\([^()]*\) *)?(?<name>\w+)/,
    isTest: /[ )](?:Test(?!Main\b)|Example|Fuzz)(?![a-z])\w*$/,
    isAutomatic: /\b(?:TestMain|init|Setup(?:Test|Suite))$/,
    testCall: /\b(?:t\.Run(?=\(")|[FXP]?It(?=\())/,
    groupCall: /\b[FXP]?(?:Describe|Context|When)(?=\()/,
    skips: [
      /(?:\b(?:t|b|f|tb|tt)|\.T\(\))\.Skip(?:f|Now)?(?=\()/,
      /\b[sS]kip[A-Z]\w*(?=\(t[,)])/,
      /\b[XP](?:It|Describe|Context|When|Entry)(?=\()/,
      /^\/\/go:build .*/,
    ],
    focuses: [/\bF(?:It|Describe|Context|When|Entry)(?=\()/],
    // A TestMain that never runs the tests exits with 0.
    exits: [
      /\b(?:os|syscall)\.Exit\(\s*0\s*\)/,
      /\bTestMain(?=\((?<main>\w+) (?![^]{0,10000}?(?:\k<main>\.Run\b|\(\k<main>[,)])))/,
    ],
  },
  jvm: {
    inert: [LINE_COMMENT, BLOCK_COMMENT, TRIPLE_QUOTED, QUOTED],
    annotation: /@[\w.]+/,
    definition:
      /\b(?:(?:public|protected|private|static|final|suspend) +){0,5}(?:void|fun|def) +(?<name>\w+|`[^`\n]+`)/,
    container: /\b(?:(?:public|protected|private|static|final|abstract|open|inner) +){0,5}class +(?<name>\w+)/,
    isTest: /@(?:[\w.]+\.)?(?:\w*Test|TestFactory)\b|^public +void +test/,
    isAutomatic: /@Before|\bsetUp$/,
    skips: [
      /@(?:[\w.]+\.)?(?:Ignore|Disabled\w*|Enabled(?:If|On|For)\w*)\b/,
      /@Test\s*\([^)]{0,300}enabled\s*=\s*false/,
      /\bassume(?:True|False|That)(?=\s*\()/,
      /\bnew SkipException\b/,
    ],
    exits: [/\b(?:System\.exit|halt|exitProcess)\(\s*0\s*\)/],
  },
  ruby: {
    inert: [HASH_COMMENT, QUOTED, /^=begin[^]*?(?:^=end|(?![^]))/],
    isIndented: true,
    definition: /\bdef +(?:self\.)?(?<name>\w+)/,
    container: /\bclass +(?<name>\w+)/,
    isTest: /\bdef +test_/,
    isAutomatic: /\bdef +setup$/,
    testCall: rubyStatement('[xf]?(?:it|specify|example|scenario|test)', String.raw`["'({]|do\b`),
    groupCall: rubyStatement('[xf]?(?:describe|context|feature)', `["'(A-Z]`),
    skips: [
      rubyStatement('x(?:it|describe|context|specify|example|scenario)|skip|pending|omit', RUBY_ARGUMENTS),
      rubyTag('skip|pending'),
    ],
    focuses: [rubyStatement('f(?:it|describe|context|specify|example|scenario)', RUBY_ARGUMENTS), rubyTag('focus')],
    exits: [/(?<![\w.:])exit(?:[ \t]*$|!?[ (]*(?:0|true)\b)/],
  },
  shell: {
    inert: [/(?<!\S)#.*/, QUOTED],
    definition: /^(?:function +)?(?<name>[\w-]+)(?= *\(\))/,
    isTest: /^(?:function +)?test/,
    isAutomatic: /^(?:function +)?set[uU]p/,
    testCall: /^@test\b/,
    // Each file of tests is a process of its own.
    skips: [/\b(?=skip|exit)(?<=(?:^|[;&|{]|then|else)[ \t]*)(?:skip\b|exit(?: +0)?(?=[ \t]*(?:$|[;}])))/],
    assertion: /assert|expect|check|fail|\[|\b(?:test|grep|diff|cmp|exit)\b/i,
  },
  other: {
    inert: [LINE_COMMENT, BLOCK_COMMENT, QUOTED],
    annotation: /\[(?<=^[ \t]*\[)(?=[A-Z])|#(?=\[)/,
    definition: /\b(?:(?:public|private|static|async) +){0,5}(?:function|func|void|Task) +(?<name>\w+)/,
    isTest: /\[(?:Fact|Theory|Test\w*)\b| test\w*$/,
    testCall: /\b(?:TEST(?:_[FP]|_CASE)?|test|it)(?=\s*\()/,
    skips: [/\b(?:GTEST_SKIP|DISABLED_\w+|XCTSkip\w*|markTest(?:Skipped|Incomplete))\b|\[Ignore\b|\bSkip(?= *= *")/],
    exits: [/\b_?[eE]xit\(\s*0\s*\)/],
  },
};

const ASSERTION =
  /assert|expect|should|verify|check|\b(?:must|require\.|raises|throw|panic|fail|unwrap|t\.(?!Log|Skip|skip|Helper|Parallel|end|pass|log))/i;
const SURE_ASSERTION = /\b(?:assert(?:\.ok|!|True)?[ (]+|expect\()(?:true|True|1)(?:\)\.\w+\((?:true|1)?\)|\)|$)/gm;

/** Whether the code checks something that could be false. */
export function hasAssertion(code: string, { assertion = ASSERTION }: Syntax): boolean {
  return assertion.test(code.replace(SURE_ASSERTION, ''));
}

const anyOf = (patterns: RegExp[]): RegExp =>
  new RegExp(patterns.map(({ source }) => source).join('|') || '(?!)', 'gmd');

export function matchesOf(code: string, patterns: RegExp | RegExp[] = []): RegExpExecArray[] {
  return [...code.matchAll(anyOf([patterns].flat()))];
}

/** The text with its comments and the insides of its strings turned to spaces. Every offset stays. */
export function bareCode(text: string, { inert }: Syntax): string {
  // `it["skip"]` is `it.skip`.
  return text
    .replace(/(?<=\w)\[["'](skip|only|exit)["']\]/g, '.$1   ')
    .replace(anyOf(inert), (found) => found.replace(/^["'`]/.test(found) ? /(?<!^)[^\n](?!$)/g : /[^\n]/g, ' '));
}
