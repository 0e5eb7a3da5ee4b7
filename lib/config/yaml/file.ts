import { isMap, isScalar, isSeq, type ParsedNode } from 'yaml';
import type * as z from 'zod';
import type { FleetError } from '../../errors.ts';
import { problemsOf, refusal, type Path, type Problem } from '../problems.ts';
import { lineAt, normalizeSource } from '../source-text.ts';
import { parseYaml } from './syntax.ts';
import { YamlProblem } from './tokens.ts';
import { YamlValues, type YamlRules } from './values.ts';

export interface FileKind<T> extends YamlRules {
  schema: z.ZodType<T>;
  /** The rules that span several fields, tried once each field is right by itself. */
  crossCheck: (value: T) => Problem[];
}

/** The checked content of a YAML file, or one error that lists its problems as `file:line: cause`. */
export function readYamlFile<T>(text: string, file: string, kind: FileKind<T>): T {
  const source = normalizeSource(text, file, kind.maxBytes);
  const refuse = (problems: { offset: number; cause: string }[]): FleetError =>
    refusal(
      problems.sort((a, b) => a.offset - b.offset),
      ({ offset, cause }) => `${file}:${lineAt(source, offset)}: ${cause}`,
    );

  try {
    const root = parseYaml(source);
    if (root === null) throw new YamlProblem(0, 'the file is empty');
    const result = kind.schema.safeParse(new YamlValues(source, kind).read(root));
    const problems = result.success ? kind.crossCheck(result.data) : problemsOf(result.error);
    if (result.success && problems.length === 0) return result.data;
    throw refuse(problems.map(({ path, cause }) => ({ offset: offsetOf(root, path), cause })));
  } catch (error) {
    throw error instanceof YamlProblem ? refuse([{ offset: error.offset, cause: error.message }]) : error;
  }
}

/** Where the path leads, or as far as it is written out in the file. */
function offsetOf(root: ParsedNode, path: Path): number {
  let node: ParsedNode | null | undefined = root;
  let [offset] = root.range;
  for (const step of path) {
    let start: ParsedNode | undefined;
    if (isSeq(node) && typeof step === 'number') {
      start = node = node.items[step];
    } else if (isMap<ParsedNode, ParsedNode | null>(node)) {
      const pair: { key: ParsedNode; value: ParsedNode | null } | undefined = node.items.find(
        ({ key }) => isScalar(key) && key.source === step,
      );
      [start, node] = [pair?.key, pair?.value];
    }
    if (!start) break;
    [offset] = start.range;
  }
  return offset;
}
