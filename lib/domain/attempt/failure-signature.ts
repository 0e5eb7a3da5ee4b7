import { printable } from '../../text/format.ts';
import { shortHash } from '../../text/short-hash.ts';

const TOKEN = /[^\s'"`()<>[\]{},=]+/g;
/** An absolute path or a URL, which may name a temporary folder. A relative one says which file failed, and stays. */
const ABSOLUTE_PATH = /^(?:[a-z]+:)?[/\\].*?(?=::|$)/i;

/** What differs between two runs that fail in the same way, in the order of removal. */
const NOISE = [
  /^ +(?:Compiling|Checking|Downloaded) [\w-]+ v\d.*/gm, // cargo, until it has a cache
  /\b[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}\b/gi,
  /(?<![a-z\d])(?:0x[\da-f]+|(?=\d*[a-f])[\da-f]{7,})(?![a-z\d])/gi,
  /\b(?:[k-z]{12}|[k-z]{32})\b/g, // jj change ids
  /\b(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun|Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec|AM|PM)\b/g,
  /\bestimated(?= \d)/g, // jest, once it has a cache
  /\d+(?: ?(?:[nµμum]?s|m|h|(?:milli)?sec(?:ond)?s?|min(?:ute)?s?|hours?|[kKMG]i?B)(?![a-z]))?/g,
];

/** Words, and quoted punctuation as in `expected ';'`. Other punctuation is mostly padding and progress. */
const MEANING = /[\p{L}\p{M}]+|(['"`])[^\w\s]{1,3}\1/gu;

/** Equal for two failures that differ only in hashes, absolute paths, numbers, times, colours or the order of their lines. */
export function signatureOf(reason: string): string {
  const [, gate = '', output = ''] = /^(\w+: )?(.*)$/s.exec(printable(reason.replaceAll('\r', '\n'))) ?? [];
  const withoutPaths = output.replace(TOKEN, (token) => token.replace(ABSOLUTE_PATH, ''));
  const lines = NOISE.reduce((text, noise) => text.replace(noise, ' '), withoutPaths)
    .split('\n')
    .flatMap((line) => line.match(MEANING)?.join(' ') ?? []);
  // Tests that run in parallel report in any order.
  return shortHash(gate + [...new Set(lines)].sort().join('\n'));
}
