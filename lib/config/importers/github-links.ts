/** The links between issues that people write in an issue's text. */
import { headingOf, proseLines } from './markdown.ts';

export interface IssueReference {
  number: number;
  /** `owner/name`, in lower case. */
  repository?: string;
  url?: string | null;
  state?: string | null;
  title?: string | null;
}

const REFERENCE = String.raw`(?:https?://[\w.-]{1,100}/([\w.-]{1,100}/[\w.-]{1,100})/(?:issues|pull)/|(?<![\w/.-])([\w.-]{1,100}/[\w.-]{1,100})?#)(\d{1,9})\b`;
const NEEDS = String.raw`(?:depends (?:up)?on|dependent on|blocked[ -](?:by|on)|requires|dependenc(?:y|ies)|prerequisites?)`;
const BLOCKS = String.raw`(?:(?:un)?blocks|blocking|(?:required|needed) (?:by|for)|depended (?:up)?on by)`;
// "A prerequisite for #12" points away from this issue, and "a prerequisite for this is #12" does not.
const BLOCKS_AS_NOUN = String.raw`(?:(?:dependency|prerequisite|blocker) (?:for|of|to)\b(?! (?:this|it)\b))`;
/** The words that say which way the references after them point. */
const DIRECTION_WORDS = new RegExp(
  String.raw`\b(?:(?<blocks>${BLOCKS_AS_NOUN}|${BLOCKS}(?=[\s:*_[]{1,9}(?:issues? )?${REFERENCE})|(?<=^[\s*_+-]{0,20})blocks(?! (?:this|it)\b))|${NEEDS})\b`,
  'gi',
);
const NEGATED = /(?:\b(?:not|no|longer)|n['’]t) (?:an? )?$/i;
/** In "#3 blocks #5" and "#3, which blocks #5", this issue is neither end. */
const ABOUT_ANOTHER = /(?:[#/]\d+|\bwhich|\bthat) (?:is )?(?:an? )?$|[#/]\d+ \($/i;
const BLOCKS_AS_HEADING = new RegExp(String.raw`^\W*(?:${BLOCKS}|${BLOCKS_AS_NOUN}|dependents)\W*$`, 'i');
const NEEDS_AS_HEADING = new RegExp(String.raw`^\W*${NEEDS}\W*$`, 'i');
const CHILD = new RegExp(String.raw`^\s*[-*+] \[([ x])\] (?=${REFERENCE})`, 'i');

type Direction = 'needs' | 'blocks';

export function linksIn(
  body: string,
  ownRepository: string | undefined,
): Record<Direction | 'children', IssueReference[]> {
  const referencesIn = (text: string): IssueReference[] =>
    [...text.matchAll(new RegExp(REFERENCE, 'g'))].map(([, inUrl, named, number]) => ({
      number: Number(number),
      repository: (inUrl ?? named)?.toLowerCase() ?? ownRepository,
    }));
  const links: Record<Direction | 'children', IssueReference[][]> = { needs: [], blocks: [], children: [] };
  let heading: Direction | undefined;
  let label: Direction | undefined;
  for (const line of proseLines(body).filter(Boolean)) {
    // A label such as "Blocked by:" reaches to the end of its list, and a heading to the next one.
    if (!/^\s*(?:[-*+] |\d+\. |#\d)/.test(line)) label = undefined;
    const announced = NEEDS_AS_HEADING.test(line) ? 'needs' : BLOCKS_AS_HEADING.test(line) ? 'blocks' : undefined;
    if (headingOf(line)) heading = announced;
    else label = announced ?? label;
    const under = label ?? heading;
    const state = /^\s*[-*+] \[x\]/i.test(line) ? 'closed' : undefined;

    if (!under && CHILD.test(line))
      links.children.push(
        referencesIn(line)
          .slice(0, 1)
          .map((child) => ({ ...child, state })),
      );
    else
      for (const [direction, text] of clausesOf(line, under))
        links[direction].push(referencesIn(text).map((other) => (under ? { ...other, state } : other)));
  }
  return { needs: links.needs.flat(), blocks: links.blocks.flat(), children: links.children.flat() };
}

/** The parts of a line that name links, each with its direction. */
function clausesOf(line: string, under: Direction | undefined): [Direction, string][] {
  const keywords = [...line.matchAll(DIRECTION_WORDS)].slice(0, 20);
  const clauses = keywords.flatMap(({ index, groups }, n): [Direction, string][] => {
    const before = line.slice(Math.max(0, index - 40), index);
    const text = line.slice(index, keywords[n + 1]?.index);
    if (NEGATED.test(before)) return [];
    if (groups?.blocks) return ABOUT_ANOTHER.test(before) ? [] : [['blocks', firstSentence(text)]];
    return [['needs', under === 'needs' ? text : firstSentence(text)]];
  });
  return under ? [[under, line.slice(0, keywords[0]?.index)], ...clauses] : clauses;
}

const firstSentence = (text: string): string => text.split(/[.;!?]\s/, 1)[0] ?? '';
