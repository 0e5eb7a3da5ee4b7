import { isAlias, isScalar, isSeq, type ParsedNode, type Scalar, type YAMLMap } from 'yaml';
import { quoted } from '../../text/spelling.ts';
import { isRecord, mebibytes } from '../fields.ts';
import { YamlProblem } from './tokens.ts';

export interface YamlRules {
  /** The most that the file may hold, as written and with its aliases written out. */
  maxBytes: number;
  /** Keys whose values are sentences, where a `#` may well be part of the text. */
  proseKeys?: string[];
  /** Keys whose values are shell commands, where joined lines would change the meaning. */
  commandKeys?: string[];
}

interface ValueSize {
  bytes: number;
  values: number;
}

const MAX_VALUES = 500_000;
/** Where YAML libraries fold a line unless they are told otherwise. */
const FOLD_COLUMN = 80;
const UNFINISHED_SENTENCE = / (?:a|an|the|with|by|of|to|as|and|or)$/;

/**
 * Turns a YAML tree into strings, lists, records and nulls, and refuses text that YAML reads otherwise than its author
 * probably meant. `toJS` would bound the number of aliases, which one for each task exceeds, and not their size.
 */
export class YamlValues {
  private readonly anchors = new Map<string, { value: unknown } & ValueSize>();
  private readonly size: ValueSize = { bytes: 0, values: 0 };

  constructor(
    private readonly source: string,
    private readonly rules: YamlRules,
  ) {}

  /** @param key The key that the node is the value of, if it is one. */
  read(node: ParsedNode | null, key?: string): unknown {
    if (node === null) return null;
    if (isAlias(node)) {
      const anchor = this.anchors.get(node.source);
      if (!anchor) {
        throw problem(node, `${quoted(`*${node.source}`)} names no anchor; put quotes around text that starts with *`);
      }
      this.grow(node, anchor);
      return anchor.value;
    }
    if (node.tag !== undefined && node.tag !== 'tag:yaml.org,2002:str') {
      throw problem(node, `YAML takes ${quoted(node.tag)} for a tag; put quotes around text that starts with !`);
    }
    if (node.anchor !== undefined && !/^[\w.-]+$/.test(node.anchor)) {
      throw problem(node, `YAML takes ${quoted(`&${node.anchor}`)} for an anchor; put quotes around the text`);
    }

    const { bytes, values } = this.size;
    this.grow(node, { bytes: isScalar(node) ? Buffer.byteLength(node.source) : 0, values: 1 });
    let value: unknown;
    if (isScalar(node)) value = this.scalar(node, key);
    else value = isSeq(node) ? node.items.map((item) => this.read(item)) : this.record(node);
    if (node.anchor) {
      this.anchors.set(node.anchor, { value, bytes: this.size.bytes - bytes, values: this.size.values - values });
    }
    return value;
  }

  private grow(node: ParsedNode, by: ValueSize): void {
    this.size.bytes += by.bytes;
    this.size.values += by.values;
    if (this.size.bytes > this.rules.maxBytes || this.size.values > MAX_VALUES) {
      const limit = `${mebibytes(this.rules.maxBytes)} or 500,000 values`;
      throw problem(node, `with any aliases written out, the file is over the limit of ${limit}`);
    }
  }

  private scalar(node: Scalar.Parsed, key: string | undefined): string | null {
    const text = node.source;
    if (node.type !== 'PLAIN') return text;
    if (key === undefined) return text === '' ? null : text;

    const [start, end] = node.range;
    const comment = /^[ \t]*#.*/.exec(this.source.slice(end, end + 200))?.[0];
    if (comment !== undefined && this.isCutShort(key, text, comment)) {
      const lost = quoted(comment);
      throw new YamlProblem(
        end,
        `YAML drops ${lost} from ${key} as a comment; put quotes around the text that you mean`,
      );
    }
    if (this.rules.commandKeys?.includes(key) && this.joinsCommands(start, end)) {
      throw problem(
        node,
        `YAML would join the lines of ${key} into one; write "${key}: |" to keep them, or "${key}: >"`,
      );
    }
    return /^(?:|~|null|Null|NULL)$/.test(text) ? null : text;
  }

  /**
   * Whether the lines of a plain scalar may be separate commands. They are one where a shell operator carries on over
   * the break, or where a YAML library would have folded it: it starts after its key, and the next word did not fit.
   */
  private joinsCommands(start: number, end: number): boolean {
    const lineStart = this.source.lastIndexOf('\n', start) + 1;
    const followsKey = this.source.slice(lineStart, start).trim() !== '';
    const lines = this.source.slice(lineStart, end).split('\n');
    return lines.slice(1).some((line, index) => {
      const [before = '', [word = '']] = [lines[index]?.trimEnd(), line.trim().split(' ')];
      if (word === '' || before.endsWith('\\')) return true;
      if (/(?:&&|\|)$/.test(before) || /^(?:&&|\||-)/.test(word)) return false;
      return !followsKey || `${before} ${word}`.length < FOLD_COLUMN;
    });
  }

  private isCutShort(key: string, text: string, comment: string): boolean {
    if (this.rules.commandKeys?.includes(key)) return /["']/.test(text.replace(/\\.|"[^"]*"|'[^']*'/g, ''));
    if (!this.rules.proseKeys?.includes(key)) return false;
    return /^ ?#\S/.test(comment) || (comment.startsWith(' #') && UNFINISHED_SENTENCE.test(text));
  }

  private record(map: YAMLMap.Parsed): Record<string, unknown> {
    const own = new Map<string, unknown>();
    const merged: unknown[] = [];
    for (const { key, value } of map.items) {
      if (!isScalar(key)) throw problem(key ?? map, 'a key must be a word; put quotes around text that starts with {');
      const name = key.source;
      this.read(key);
      if (name === '<<') {
        merged.push(...[this.read(value)].flat());
        if (!merged.every(isRecord)) throw problem(key, '<< must name an anchor that has keys and values');
      } else if (own.has(name)) {
        throw problem(key, `duplicate key ${quoted(name)}; remove one, or add the "- " that starts a new entry`);
      } else {
        own.set(name, this.read(value, name));
      }
    }
    for (const [name, value] of merged.filter(isRecord).flatMap((record) => Object.entries(record))) {
      if (!own.has(name)) own.set(name, value);
    }
    return Object.fromEntries(own);
  }
}

function problem(node: ParsedNode, cause: string): YamlProblem {
  return new YamlProblem(node.range[0], cause);
}
