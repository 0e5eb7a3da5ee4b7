/** Only the plan file is kept from an import, so a held task's spec starts with the reason. */
const HELD = 'Held back when it was imported: ';
const BARE = 'It has only a title.';

export const heldSpec = (why: string, text: string): string => `${HELD}${why}.\n\n${text || BARE}`;

/** Reads that back. `isBare` says that the source had no description. */
export function holdIn(spec: string): { reason: string; isBare: boolean } | undefined {
  const [reason = '', text] = spec.split('\n\n', 2);
  return reason.startsWith(HELD) ? { reason, isBare: text?.trim() === BARE } : undefined;
}
