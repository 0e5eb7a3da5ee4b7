// GitHub and GitLab close an issue when a commit that says "Fixes #12" is merged. Only a person may ask for that.

const KEYWORD = /\b(?:clos(?:e[sd]?|ing)|fix(?:e[sd]|ing)?|resolv(?:e[sd]?|ing)|implement(?:s|ed|ing)?)(?::\s*|\s+)/gi;
/** #1, owner/repo#1, GH-1, an address, or GitLab's [issue:1]. */
const REFERENCE = /^(?:issues?\s+)?(?:[\w./-]*#\d|g[hl]-\d|https?:|www\.|\[\w+:)/i;
/** Another tracker's KEY-1. In lower case it is a word, such as step-2. */
const TRACKER_KEY = /^(?:[Ii]ssues?\s+)?[A-Z][A-Z\d_]+-\d/;
const REFERENCE_CHARS = 500;
const NO_WIDTH = '\u200b';

const startsWithIssue = (text: string): boolean => REFERENCE.test(text) || TRACKER_KEY.test(text);

/** A space of no width parts each keyword from its issue. It follows the real one, so "fix: " stays a commit's type. */
export const closingNothing = (text: string): string =>
  text.replace(KEYWORD, (keyword, at: number) =>
    startsWithIssue(text.slice(at + keyword.length, at + keyword.length + REFERENCE_CHARS))
      ? keyword + NO_WIDTH
      : keyword,
  );

/** `commits.subject` may put a keyword before a title. */
export const titleClosingNothing = (title: string): string =>
  (startsWithIssue(title) ? NO_WIDTH : '') + closingNothing(title);
