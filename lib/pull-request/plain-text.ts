import { closingNothing } from '../text/closing-keywords.ts';
import { oneLine } from '../text/format.ts';

/** What starts a mention, or a reference to an issue, a merge request, a milestone, a label, an epic or a snippet. */
const REFERENCE_START = new RegExp(
  [
    /[@#%~](?=[\p{L}\p{N}_".?])|[!&$](?=\d)|\bGH-(?=\d)/u,
    /\/(?:issues|incident|work_items|pull|merge_requests|epics)\/(?=\d)/u,
    // GitLab's long forms, such as [issue:1] and *iteration:"Name".
    /[[*]\w{1,20}:(?=\S)/u,
  ]
    .map(({ source }) => source)
    .join('|'),
  'giu',
);

/**
 * Anybody's words as one line of text. They can make no markup, load no image, mention nobody, close no issue and run
 * none of GitLab's quick actions. A forge may look for references after it has read the escapes, so those are broken
 * with a space of no width.
 */
export function plain(text: string, max?: number): string {
  return closingNothing(oneLine(text, max))
    .replace(REFERENCE_START, '$&\u200b')
    .replace(/[\\`*_~[\]<>&|$]|^[#=/-]/g, '\\$&');
}
