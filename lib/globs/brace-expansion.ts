import braces from 'braces';

/** Braces multiply, so a short glob could otherwise stand for millions. */
export const MAX_ALTERNATIVES = 256;
/** `braces` throws on longer input. */
const MAX_LENGTH = 10_000;

/** `{a,b}.ts` as `a.ts` and `b.ts`, with escapes kept; undefined if there are too many alternatives. */
export function expandBraces(glob: string): string[] | undefined {
  if (!glob.includes('{')) return [glob];
  // `braces` gives quotes, brackets, `$` and `..` the meaning that they have in a shell. In a path they are plain
  // text, so each run of text is replaced by its index until the braces are expanded.
  const texts: string[] = [];
  const masked = glob.replace(/(?:\\.?|[^{,}\\])+/gs, (text) => `${texts.push(text) - 1};`);
  if (masked.length > MAX_LENGTH || countAlternatives(masked.replace(/\d+;/g, '')) > MAX_ALTERNATIVES) return undefined;
  return braces.expand(masked).map((each) => each.replace(/(\d+);/g, (_, index) => texts[Number(index)] ?? ''));
}

/** `braces` has no bound of its own. This replaces each group by its count, innermost first. */
function countAlternatives(groups: string): number {
  const product = (text: string): number => (text.match(/[^{,} ]+/g) ?? []).reduce((all, n) => all * Number(n), 1);
  const sum = (body: string): number => body.split(',').reduce((all, choice) => all + product(choice), 0);
  const counted = groups.replace(/\{([^{}]*)\}/g, (_, body: string) => ` ${sum(body)} `);
  return counted === groups ? product(groups) : countAlternatives(counted);
}
