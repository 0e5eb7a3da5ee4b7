/** Finds the markers that switch tests off, or switch off all the others. */
import { oneLine } from '../text.ts';
import type { Language } from './test-files.ts';

interface Syntax {
  /** Comments and strings, in which a marker is only text. */
  inert: RegExp[];
  markers: RegExp[];
}

// What is opened may stay unclosed. A pattern that could fail at the end would be tried again from every later opening.
const BLOCK_COMMENT = /\/\*[^]*?(?:\*\/|(?![^]))/;
const LINE_COMMENT = /\/\/.*/;
const HASH_COMMENT = /#.*/;
const QUOTED = /"(?:\\.|[^"\\\n])*"?|'(?:\\.|[^'\\\n])*'?/;
const TRIPLE_QUOTED = /"""[^]*?"""|'''[^]*?'''/;
const JS_TEST = String.raw`(?<![\w$.])(?:Deno\.)?(?:describe|it|test|suite|context|specify|bench|tap|QUnit)(?:\s*\.\s*\w+)*`;

const SYNTAX: Record<Language, Syntax> = {
  javascript: {
    inert: [
      LINE_COMMENT,
      BLOCK_COMMENT,
      QUOTED,
      /`(?:\\[^]|[^`\\])*`?/,
      /(?<=[(,=:!&|?] ?)\/(?:\\.|\[(?:\\.|[^\]\\\n]){0,100}\]|[^/\\\n[]){1,300}\//,
    ],
    markers: [
      new RegExp(String.raw`${JS_TEST}\s*\??\.\s*(?:skip|only|skipIf|runIf|failing|fails|fixme|ignore)\b`),
      /(?<![\w$.])(?:[xf](?:it|describe|test|context|specify))(?=\s*\(\s*["'`]|\.each\b)/,
      /(?<![\w$.])(?:this|t|ctx|testInfo)\.(?:skip|todo)(?=\s*\(\s*["'`)])/,
      new RegExp(
        String.raw`(?=skip|only|todo|ignore)(?<=(?:${JS_TEST}|\bt\.test)\s*\((?:\s*["'\`][ \n]*["'\`]\s*,)?\s*\{[^{}]{0,200})\b(?:skip|only|todo|ignore)\s*:(?!\s*false\b)`,
      ),
    ],
  },
  python: {
    inert: [HASH_COMMENT, TRIPLE_QUOTED, QUOTED],
    markers: [
      /@?\b(?:pytest\.)?mark\.(?:skip|skipif|xfail)\b/,
      /\bpytest\.(?:skip|xfail|importorskip)\b/,
      /@(?:unittest\.)?(?:skip|skipIf|skipUnless|expectedFailure)\b/,
      /\.skipTest\b|\braise\s+(?:unittest\.)?SkipTest\b|\b__test__\s*=\s*False/,
    ],
  },
  rust: {
    inert: [
      LINE_COMMENT,
      BLOCK_COMMENT,
      /\br(?<hashes>#*)"[^]*?(?:"\k<hashes>|(?![^]))/,
      /'(?:\\.|[^'\\])'/,
      /"(?:\\[^]|[^"\\])*"?/,
    ],
    markers: [/#\[\s*(?:cfg_attr\s*\([^\]]*,\s*)?ignore\b/],
  },
  go: {
    inert: [/\/\/(?!go:build).*/, BLOCK_COMMENT, QUOTED, /`[^`]*`/],
    markers: [
      /(?:\b(?:t|b|f|tb|tt)|\.T\(\))\.Skip(?:f|Now)?(?=\()/,
      /\b[FXP](?:It|Describe|Context|When|Entry)(?=\()/,
      /^\/\/go:build (?:ignore|never)\b/,
    ],
  },
  jvm: {
    inert: [LINE_COMMENT, BLOCK_COMMENT, TRIPLE_QUOTED, QUOTED],
    markers: [
      /@(?:[\w.]+\.)?(?:Ignore|Disabled\w*|Enabled(?:If|On|For)\w*)\b/,
      /@Test\s*\([^)]{0,300}enabled\s*=\s*false/,
      /\bassume(?:True|False|That)(?=\s*\()/,
      /\bnew SkipException\b/,
    ],
  },
  ruby: {
    inert: [HASH_COMMENT, QUOTED, /^=begin[^]*?^=end/],
    markers: [
      /\b(?=[xfspo])(?<=^[ \t]*|[;{] *|\bRSpec\.)(?:[xf](?:it|describe|context|specify|example|scenario)|skip|pending|omit)(?=[ \t]*(?:$|["'(}]|(?:if|unless|do)\b))/,
      /(?=:?(?:skip|focus|pending))(?<=^[ \t]*(?:RSpec\.)?(?:it|describe|context|specify|scenario)\b.{0,200}, *)(?::(?:skip|focus|pending)\b|(?:skip|focus|pending):(?! *false))/,
    ],
  },
  shell: { inert: [/(?<!\S)#.*/, QUOTED], markers: [] },
  other: { inert: [LINE_COMMENT, BLOCK_COMMENT, QUOTED], markers: [] },
};

const anyOf = (patterns: RegExp[]): RegExp =>
  new RegExp(patterns.map(({ source }) => source).join('|') || '(?!)', 'gm');

/** The text with its comments and the insides of its strings turned to spaces. */
export function bareCode(text: string, language: Language): string {
  return text.replace(anyOf(SYNTAX[language].inert), (inert) =>
    inert.replace(/^["'`]/.test(inert) ? /(?<!^)[^\n](?!$)/g : /[^\n]/g, ' '),
  );
}

/** The first marker that is new, or that has moved to another test. */
export function addedSkip(before: string, after: string, language: Language): string | undefined {
  const known = skipsIn(before, language).map(({ key }) => key);
  for (const { marker, key } of skipsIn(after, language)) {
    if (!known.includes(key)) return marker;
    known.splice(known.indexOf(key), 1);
  }
  return undefined;
}

function skipsIn(text: string, language: Language): { marker: string; key: string }[] {
  // `it["skip"]` is `it.skip`. The spaces keep every offset.
  const code = bareCode(text.replace(/\[["'](skip|only)["']\]/g, '.$1   '), language);
  return [...code.matchAll(anyOf(SYNTAX[language].markers))].map(({ 0: found, index }) => {
    const marker = oneLine(found.replace(/\s*\.\s*/g, '.'), 40);
    const next = text.slice(index + found.length, index + found.length + 1000);
    // An annotation belongs to the next declaration, and a call to the title that it is given.
    const subject = /^[@#]/.test(found) ? /\b(?:def|class|fn|void|fun)\s+(\w+)/ : /^\s*\(?\s*["'`]([^"'`]*)/;
    return { marker: marker.replace(/^#\[.*/, '#[ignore]'), key: `${marker} ${subject.exec(next)?.[1]}` };
  });
}
