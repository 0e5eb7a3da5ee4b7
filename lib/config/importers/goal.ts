/** The goal is in every prompt, so it carries what all the tasks need to know. */
import { oneLine, printable } from '../../text/format.ts';
import { noteOn, type ImportSource } from './source.ts';

const SUMMARY_LENGTH = 4000;
/** About 30,000 tokens. */
export const BACKGROUND_BYTES = 128 * 1024;

export function goalOf({ goal, background = '', documents = [] }: ImportSource): { goal: string; notes: string[] } {
  const parts = [oneLine(goal, SUMMARY_LENGTH)];
  const [included, leftOut]: [string[], string[]] = [[], []];
  let room = BACKGROUND_BYTES;
  const fits = (text: string): boolean => Buffer.byteLength(text) <= room;
  const add = (text: string): void => {
    room -= Buffer.byteLength(text);
    if (text.trim()) parts.push(printable(text).trim());
  };

  if (fits(background)) add(background);
  else leftOut.push('the text around the tasks');
  for (const { name, path, text } of documents) {
    const isIncluded = text !== undefined && fits(text);
    (isIncluded ? included : leftOut).push(name);
    add(isIncluded ? `<document name=${JSON.stringify(name)}>\n${text.trim()}\n</document>` : `Also read ${path}.`);
  }
  return {
    goal: parts.join('\n\n'),
    notes: [
      ...(oneLine(goal).length > SUMMARY_LENGTH ? [`The goal is cut to ${SUMMARY_LENGTH} characters.`] : []),
      ...noteOn('Every agent gets these files as part of the goal', included),
      ...noteOn('These are too long for the goal, so an agent can only read them in the repository', leftOut),
    ],
  };
}
