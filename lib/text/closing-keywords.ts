// GitHub and GitLab close an issue when a commit that says "Fixes #12" is merged. Only a person may ask for that.

const KEYWORD = /\b(?:clos(?:e[sd]?|ing)|fix(?:e[sd]|ing)?|resolv(?:e[sd]?|ing)|implement(?:s|ed|ing)?)(?::\s*|\s+)/;
/** #1, owner/repo#1, GH-1, another tracker's KEY-1, an address, or GitLab's [issue:1]. */
const REFERENCE = /(?:issues?\s+)?(?:[\w./-]*#\d|\w+-\d|https?:|www\.|\[\w+:)/;
const CLOSING = new RegExp(`${KEYWORD.source}(?=${REFERENCE.source})`, 'gi');

/** A space of no width parts each keyword from its issue. It follows the real one, so "fix: " stays a commit's type. */
export const closingNothing = (text: string): string => text.replace(CLOSING, '$&\u200b');
