/** What Kiro adds to a plain task list: references to requirements, and waves of tasks that may run together. */
import * as z from 'zod';
import { jsonOrNothing, key } from './json.ts';
import { headingOf, proseLines } from './markdown.ts';

const wavesSchema = z.object({ waves: z.array(z.object({ tasks: z.array(key) })) });
const WAVES_BLOCK = /^```json\n(\s*\{\s*"waves"[^`]*)```/m;

export function wavesIn(text: string): string[][] | undefined {
  const json = jsonOrNothing(WAVES_BLOCK.exec(text)?.[1]);
  return wavesSchema.safeParse(json).data?.waves.map(({ tasks }) => tasks);
}

/** The acceptance criteria in `requirements.md`. The second one under "Requirement 1" is `1.2`. */
export function criteriaIn(requirements: string): Map<string, string> {
  const criteria = new Map<string, string>();
  let requirement: { number: string; level: number } | undefined;
  let current: string | undefined;
  for (const line of proseLines(requirements).filter(Boolean)) {
    const heading = headingOf(line);
    const [, item, text = ''] = /^(?:\d+\.(?=\d))?(\d+)[.)]? (.*)/.exec(line) ?? [];
    if (heading) {
      const number = /^\D{0,30}(\d+)(?!\.?\d)/.exec(heading.title)?.[1];
      if (heading.level <= (requirement?.level ?? 0)) requirement = undefined;
      if (number) requirement = { number, level: heading.level };
    }
    if (current && /^\s/.test(line)) criteria.set(current, `${criteria.get(current)}\n${line}`);
    else current = requirement && item && `${requirement.number}.${item}`;
    if (current && item) criteria.set(current, text);
  }
  return criteria;
}

/** The criteria that a task names in a line such as `_Requirements: 1.2, 3.1_`, as a list. */
export function citedCriteria(text: string, criteria: Map<string, string>): string {
  const lists = text.match(/(?:requirements?|requisitos|需求|要件)\W{0,4}\d[\d.,、\- ]*/gi) ?? [];
  const cited = new Set(lists.flatMap((list) => list.match(/\d+\.\d+/g) ?? []));
  return [...cited].flatMap((id) => (criteria.has(id) ? `- ${id}: ${criteria.get(id)}` : [])).join('\n');
}
