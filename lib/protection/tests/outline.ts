/** Finds where the tests, groups, helpers and conditions of a source file start and end, even if it does not parse. */
import { bareCode, matchesOf, type Syntax } from './syntax.ts';

export interface Range {
  start: number;
  end: number;
}

export interface Block extends Range {
  kind: 'test' | 'group' | 'helper' | 'condition';
  /** A title, an identifier, or the text of a condition. */
  name: string;
  /** The code from its annotations to its name. */
  head: string;
  /** Where its name ends. */
  body: number;
}

/** Real code takes a few steps for each character. Very deeply nested code would take quadratic time. */
const STEPS_PER_CHAR = 50;

export class TooComplexError extends Error {}

export class Outline {
  readonly code: string;
  /** In the order of their starts, so a block comes after those around it. */
  readonly blocks: Block[];
  /** By the offset of each opening bracket, the offset after its partner. */
  private readonly closings = new Map<number, number>();

  private readonly parents = new Map<Block, Block | undefined>();
  private stepsLeft: number;

  constructor(
    readonly text: string,
    readonly syntax: Syntax,
  ) {
    this.stepsLeft = STEPS_PER_CHAR * (text.length + 1000);
    this.code = bareCode(text, syntax);
    const open: number[] = [];
    for (const { 0: bracket, index } of this.code.matchAll(/[()[\]{}]/g)) {
      if ('([{'.includes(bracket)) open.push(index);
      else this.closings.set(open.pop() ?? -1, index + 1);
    }
    this.blocks = [
      ...this.declarations(),
      ...this.calls('test', syntax.testCall),
      ...this.calls('group', syntax.groupCall),
      ...this.conditions(),
    ].sort((a, b) => a.start - b.start);
    const outer: Block[] = [];
    for (const block of this.blocks) {
      while ((outer.at(-1)?.end ?? Infinity) <= block.start) outer.pop();
      // A runner finds no function that is defined inside a test.
      if (outer.at(-1)?.kind === 'test' && syntax.isTest?.test(block.head)) block.kind = 'helper';
      this.parents.set(block, outer.at(-1));
      outer.push(block);
    }
  }

  /** Bounds the work on this file, because an agent wrote it and reading it blocks the event loop. */
  spend(steps: number): void {
    this.stepsLeft -= steps;
    if (this.stepsLeft < 0) throw new TooComplexError();
  }

  /** The blocks that hold an offset, outermost first. */
  around(at: number): Block[] {
    let [low, high] = [0, this.blocks.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if ((this.blocks[middle]?.start ?? 0) <= at) low = middle + 1;
      else high = middle;
    }
    const found: Block[] = [];
    for (let block = this.blocks[low - 1]; block; block = this.parents.get(block)) {
      this.spend(block.body - block.start + 1);
      if (at < block.end) found.push(block);
    }
    return found.reverse();
  }

  /** Whether the offset is in a plain statement of the file itself, outside any bracket, function or condition. */
  isAtTop(at: number): boolean {
    const start = this.lineStart(at);
    if (this.around(at).length > 0 || !/^(?:\S.*; *)?(?:\w+\.)?$/.test(this.code.slice(start, at))) return false;
    let outer = 0;
    while (outer < at) outer = this.past(outer);
    return outer === at;
  }

  /** The offset after the bracket that opens here is closed, or after this character if it is none. */
  past(at: number): number {
    this.spend(1);
    return this.closings.get(at) ?? at + 1;
  }

  /** Where the statement that goes on at this offset ends, with all that is indented under it. */
  statementEnd(from: number): number {
    const { code, syntax } = this;
    const indent = this.indentAt(from);
    for (let at = from; at < code.length; at = this.past(at)) {
      const char = code.charAt(at);
      if (')]}'.includes(char)) return at;
      if (!syntax.isIndented && (char === ';' || char === '{')) return this.past(at);
      if (char !== '\n') continue;
      const next = this.nextCode(at);
      // A quote at the start of a line closes a string of several lines.
      const goesOn = syntax.isIndented
        ? this.indentAt(next) > indent || /["']/.test(code.charAt(next))
        : /[{.?:]/.test(code.charAt(next)) || /[=>,]\s*$/.test(code.slice(Math.max(from, at - 3), at));
      if (!goesOn || next === code.length) return at;
      at = next - 1;
    }
    return code.length;
  }

  /** The code that follows a statement within its own block. */
  restAfter({ start, end }: Range): string {
    const indent = this.indentAt(start);
    let at = this.nextCode(end);
    while (at < this.code.length && !')]}'.includes(this.code.charAt(at))) {
      if (this.syntax.isIndented && this.indentAt(at) < indent) break;
      at = this.nextCode(Math.max(at + 1, this.statementEnd(at)));
    }
    this.spend(at - end);
    return this.code.slice(end, at);
  }

  /** The first offset from here on that is not blank. */
  nextCode(from: number): number {
    const blank = /\s*/y;
    blank.lastIndex = from;
    const length = blank.exec(this.code)?.[0].length ?? 0;
    this.spend(length);
    return from + length;
  }

  private indentAt(at: number): number {
    if (!this.syntax.isIndented) return 0;
    const line = this.lineStart(at);
    return this.nextCode(line) - line;
  }

  private lineStart(at: number): number {
    const start = at === 0 ? 0 : this.code.lastIndexOf('\n', at - 1) + 1;
    this.spend(at - start);
    return start;
  }

  private declarations(): Block[] {
    const { code, syntax } = this;
    // By the offset of what follows an annotation, where the run of annotations starts.
    const starts = new Map<number, number>();
    for (const { 0: found, index } of matchesOf(code, syntax.annotation)) {
      const next = found === '[' ? index : index + found.length;
      const end = /[([]/.test(code.charAt(next)) ? this.past(next) : next;
      starts.set(this.nextCode(end), starts.get(index) ?? index);
    }
    const declared = (kind: Block['kind'], pattern?: RegExp): Block[] =>
      matchesOf(code, pattern).map(({ 0: found, index, groups }) => {
        const [start, body] = [starts.get(index) ?? index, index + found.length];
        const head = code.slice(start, body);
        const name = this.text.slice(body - (groups?.name?.length ?? 0), body);
        const isTest = kind === 'helper' && syntax.isTest?.test(head);
        return { kind: isTest ? 'test' : kind, name, head, start, body, end: this.statementEnd(body) };
      });
    return [...declared('helper', syntax.definition), ...declared('group', syntax.container)];
  }

  private calls(kind: Block['kind'], pattern?: RegExp): Block[] {
    const { code } = this;
    return matchesOf(code, pattern).flatMap(({ 0: head, index: start }) => {
      // In `it.each(rows)('title', …)` the title is in the last of the arguments.
      let title = this.nextCode(start + head.length);
      if (code[title] === '`') title = this.nextCode(code.indexOf('`', title + 1) + 1 || code.length);
      while (code[title] === '(' && code[this.past(title)] === '(') title = this.past(title);
      const first = code[title] === '(' ? this.nextCode(title + 1) : title;
      const isQuoted = /["'`]/.test(code.charAt(first));
      let body = isQuoted ? code.indexOf(code.charAt(first), first + 1) + 1 || first : first;
      while (body < code.length && !/[,){\n]/.test(code.charAt(body))) body = this.past(body);
      // Playwright's `test.skip(isLinux, 'why')` declares nothing.
      if (!isQuoted && !this.syntax.isIndented && (code[body] !== ',' || /\.(?:skip|fixme|fail)$/.test(head)))
        return [];
      this.spend(body - first);
      const name = this.text.slice(first, body).replace(/["'`\\]| do\s*$/g, '');
      return { kind, name: name.trim(), head, start, body, end: this.statementEnd(start) };
    });
  }

  private conditions(): Block[] {
    const { code, syntax } = this;
    const keyword = syntax.isIndented ? /\b(?=if|unless)(?<=^[ \t]*)(?:if|unless)\b/ : /(?<![\w.#])if\b/;
    return matchesOf(code, keyword).map(({ 0: head, index: start }) => {
      let body = this.nextCode(start + head.length);
      if (code[body] === '(' && !syntax.isIndented) body = this.past(body);
      else while (body < code.length && !/^(?:[{\n]|:[^=])/.test(code.slice(body, body + 2))) body = this.past(body);
      const end = this.statementEnd(syntax.isIndented ? start : this.nextCode(body));
      return { kind: 'condition', name: this.text.slice(start, body), head, start, body, end };
    });
  }
}
