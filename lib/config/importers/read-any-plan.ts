import { isSettled } from '../../domain/task/task.ts';
import { FleetError } from '../../errors.ts';
import { LIMITS } from '../limits.ts';
import { parsePlan, type Plan, type PlanOptions } from '../plan.ts';
import { normalizeSource } from '../source-text.ts';
import { isBeadsRecord, readBeadsLines, readBeadsList } from './beads.ts';
import { readChecklistFile } from './checklist.ts';
import { convert, type ConvertedPlan } from './convert.ts';
import { readGithub } from './github.ts';
import { hasAnyKey, jsonOrNothing, parseJson } from './json.ts';
import { proseLines } from './markdown.ts';
import { isRalph, readRalph } from './ralph.ts';
import { fileOf, type ImportSource, type PlanDocument, type PlanFormat } from './source.ts';
import { readSpecKit } from './spec-kit.ts';
import { hasSteps } from './spec-kit-lines.ts';
import { isTaskmaster, readTaskmaster } from './taskmaster.ts';

export interface ImportOptions extends PlanOptions {
  /** Makes every task automatic that has a spec and is not held. */
  auto?: boolean;
  /** Which of a Taskmaster file's lists to read. */
  tag?: string;
  /** Keeps the optional tasks of a Markdown list, which are dropped otherwise. */
  optional?: boolean;
  /** The files beside a Markdown list. */
  documents?: PlanDocument[];
}

export interface Imported extends ConvertedPlan {
  format: PlanFormat;
  /** Features do not count. Each task is in exactly one of these; `waiting` ones are held or need a spec. */
  counts: Record<'automatic' | 'manual' | 'waiting' | 'finished', number>;
}

/** Reads a Fleet plan or another tool's file, and tells which it is by the content. */
export function readAnyPlan(text: string, file: string, options: ImportOptions = {}): Imported {
  const [format, source] = readSourceSafely(text, file, options) ?? ['Fleet'];
  const converted = source
    ? convert(source, file, options.auto ?? false)
    : { plan: parsePlan(text, file, options), held: [], skipped: [], notes: [] };
  if (options.tag !== undefined && format !== 'Taskmaster')
    throw new FleetError(`--tag is for Taskmaster files, and ${file} is ${fileOf(format)}.`);
  if (options.auto && !source)
    throw new FleetError(
      `--auto is for other tools' files, and ${file} is a Fleet plan.`,
      'Add to it: defaults: { mode: auto }',
    );
  return { format, ...converted, counts: countsOf(converted.plan) };
}

/** The readers recurse into lists within lists. */
function readSourceSafely(text: string, file: string, options: ImportOptions): [PlanFormat, ImportSource] | undefined {
  try {
    return readSource(text, file, options);
  } catch (error) {
    if (!(error instanceof RangeError)) throw error;
    throw new FleetError(`${file}: the file is nested too deeply`, undefined, { cause: error });
  }
}

function readSource(written: string, file: string, options: ImportOptions): [PlanFormat, ImportSource] | undefined {
  const text = normalizeSource(written, file, LIMITS.planBytes);
  const start = text.trimStart();

  if (start.startsWith('[') && !/\.md$/i.test(file)) {
    const list = parseJson(text, file) as unknown[];
    if (isRalph(list, file)) return ['Ralph', readRalph(list, file)];
    if (list.some((entry) => hasAnyKey(entry, 'issue_type'))) return ['Beads', readBeadsList(list, file)];
    // A bare list of Fleet's tasks is best explained by the plan's own parser.
    if (list.some((entry) => hasAnyKey(entry, 'spec', 'needs'))) return undefined;
    // `gh api --paginate --slurp` gives a list of pages.
    return ['GitHub', readGithub(list.flat(), file)];
  }
  if (/\.(?:jsonl|ndjson)$/i.test(file)) return ['Beads', readBeadsLines(text, file)];
  const whole = jsonOrNothing(text);
  if (isRalph(whole, file)) return ['Ralph', readRalph(whole, file)];
  if (isBeadsRecord(jsonOrNothing(start.split('\n', 1)[0]))) return ['Beads', readBeadsLines(text, file)];
  // A Fleet plan in braces may be YAML, so broken JSON is an error only where it is plainly another tool's.
  const isJson = start.startsWith('{') || /\.json$/i.test(file);
  if (isJson && whole === undefined && /"(?:testStrategy|subtasks|userStories|passes)"\s*:/.test(text))
    parseJson(text, file);
  if (isJson) return isTaskmaster(whole) ? ['Taskmaster', readTaskmaster(whole, file, options.tag)] : undefined;
  return readMarkdown(text, file, options);
}

function readMarkdown(text: string, file: string, options: ImportOptions): [PlanFormat, ImportSource] | undefined {
  const isNamed = /\.md$/i.test(file);
  // A Markdown list may show YAML in an example, and a Fleet plan may have a list in a spec.
  if (proseLines(text).some((line) => line.startsWith('tasks:'))) return undefined;
  if (!isNamed && !/^(?:[-*+]|\d+\.)[ \t]+\[.?\]|^#+ (?:Task |T)\d/m.test(text)) return undefined;
  if (hasSteps(text)) return ['spec-kit', readSpecKit(text, file)];
  const [format, source] = readChecklistFile(text, file, options);
  if (source.items.length > 0) return [format, source];
  throw new FleetError(
    `${file}: the file has no tasks. In Markdown, a task is a line such as "- [ ] T001 Add the table" or "- [ ] 1.1 Add the table"`,
  );
}

function countsOf({ tasks }: Plan): Imported['counts'] {
  const features = new Set(tasks.map(({ parent }) => parent));
  const counts = { automatic: 0, manual: 0, waiting: 0, finished: 0 };
  for (const task of tasks.filter(({ id }) => !features.has(id))) {
    if (isSettled(task)) counts.finished++;
    else if (task.state === 'spec_needed') counts.waiting++;
    else counts[task.mode === 'manual' ? 'manual' : 'automatic']++;
  }
  return counts;
}
