/** The links between issues that people write in an issue's text. */
import { headingOf, proseLines } from './markdown.ts';

export interface Reference {
  number: number;
  /** `owner/name`, in lower case. */
  repository?: string;
  url?: string | null;
  state?: string | null;
  title?: string | null;
}

const REFERENCE = String.raw`(?:https?://[\w.-]{1,100}/([\w.-]{1,100}/[\w.-]{1,100})/(?:issues|pull)/|(?<![\w/.-])([\w.-]{1,100}/[\w.-]{1,100})?#)(\d{1,9})\b`;
const NEEDS = String.raw`(?:depends (?:up)?on|dependent on|blocked[ -](?:by|on)|requires|dependenc(?:y|ies)|prerequisites?)`;
const NEEDS_IN_TEXT = new RegExp(String.raw`(?<!\b(?:not|no|longer) |n['’]t )\b${NEEDS}\b`, 'i');
const NEEDS_AS_HEADING = new RegExp(String.raw`^\W*${NEEDS}\W*$`, 'i');
const CHILD = new RegExp(String.raw`^\s*[-*+] \[([ x])\] (?=${REFERENCE})`, 'i');

export function linksIn(body: string, home: string | undefined): Record<'needs' | 'blocks' | 'children', Reference[]> {
  const referencesIn = (text: string): Reference[] =>
    [...text.matchAll(new RegExp(REFERENCE, 'g'))].map(([, inUrl, named, number]) => ({
      number: Number(number),
      repository: (inUrl ?? named)?.toLowerCase() ?? home,
    }));
  const [needs, blocks, children]: [Reference[][], Reference[][], Reference[][]] = [[], [], []];
  let under: 'heading' | 'label' | undefined;
  for (const line of proseLines(body).filter(Boolean)) {
    const isHeading = headingOf(line) !== undefined;
    // A label such as "Blocked by:" reaches to the end of its list, and a heading to the next one.
    if (isHeading || (under === 'label' && !/^\s*(?:[-*+] |\d+\. |#\d)/.test(line))) under = undefined;
    if (NEEDS_AS_HEADING.test(line)) under = isHeading ? 'heading' : 'label';
    const box = CHILD.exec(line)?.[1];
    const state = /^\s*[-*+] \[x\]/i.test(line) ? 'closed' : undefined;

    if (/^[\s*_+-]*blocks\b/i.test(line)) blocks.push(referencesIn(firstSentence(line)));
    else if (under) needs.push(referencesIn(line).map((need) => ({ ...need, state })));
    else if (box)
      children.push(
        referencesIn(line)
          .slice(0, 1)
          .map((child) => ({ ...child, state })),
      );
    if (!under && !box) needs.push(...line.split(NEEDS_IN_TEXT).slice(1, 20).map(firstSentence).map(referencesIn));
  }
  return { needs: needs.flat(), blocks: blocks.flat(), children: children.flat() };
}

const firstSentence = (text: string): string => text.split(/[.;!?]\s/, 1)[0] ?? '';
