import { isSettled } from '../../domain/task/task.ts';
import { FleetError } from '../../errors.ts';
import { LIMITS } from '../limits.ts';
import { parsePlan, type Plan, type PlanOptions } from '../plan.ts';
import { normalizeSource } from '../source-text.ts';
import { isBeadsRecord, readBeadsLines, readBeadsList } from './beads.ts';
import { convert, type ConvertedPlan } from './convert.ts';
import { readGithub } from './github.ts';
import { hasAnyKey, parseJson } from './json.ts';
import type { ImportSource } from './source.ts';
import { readSpecKit } from './spec-kit.ts';
import { hasSteps } from './spec-kit-lines.ts';
import { isTaskmaster, readTaskmaster } from './taskmaster.ts';

export type PlanFormat = 'Fleet' | 'Beads' | 'Taskmaster' | 'spec-kit' | 'GitHub';

export interface ImportOptions extends PlanOptions {
  /** Makes every task automatic that has a spec and is not held. */
  auto?: boolean;
  /** Which of a Taskmaster file's lists to read. */
  tag?: string;
}

export interface Imported extends ConvertedPlan {
  format: PlanFormat;
  /** Features do not count. Each task is in exactly one of these; `waiting` ones are held or need a spec. */
  counts: Record<'automatic' | 'manual' | 'waiting' | 'finished', number>;
}

/** Reads a Fleet plan or another tool's file, and tells which it is by the content. */
export function readAnyPlan(text: string, file: string, options: ImportOptions = {}): Imported {
  const [format, source] = readSource(text, file, options.tag) ?? ['Fleet'];
  const converted = source
    ? convert(source, file, options.auto ?? false)
    : { plan: parsePlan(text, file, options), held: [], notes: [] };
  if (options.tag !== undefined && format !== 'Taskmaster')
    throw new FleetError(`--tag is for Taskmaster files, and ${file} is a ${format} file.`);
  if (options.auto && !source)
    throw new FleetError(
      `--auto is for other tools' files, and ${file} is a Fleet plan.`,
      'Add to it: defaults: { mode: auto }',
    );
  return { format, ...converted, counts: countsOf(converted.plan) };
}

function readSource(written: string, file: string, tag: string | undefined): [PlanFormat, ImportSource] | undefined {
  const text = normalizeSource(written, file, LIMITS.planBytes);
  const start = text.trimStart();

  if (start.startsWith('[') && !/\.md$/i.test(file)) {
    const list = parseJson(text, file) as unknown[];
    if (list.some((entry) => hasAnyKey(entry, 'issue_type'))) return ['Beads', readBeadsList(list, file)];
    // A bare list of Fleet's tasks is best explained by the plan's own parser.
    if (list.some((entry) => hasAnyKey(entry, 'spec', 'needs'))) return undefined;
    return ['GitHub', readGithub(list, file)];
  }
  if (/\.(?:jsonl|ndjson)$/i.test(file) || isBeadsRecord(jsonOrNothing(start.split('\n', 1)[0])))
    return ['Beads', readBeadsLines(text, file)];
  if (start.startsWith('{')) {
    // A Fleet plan in braces may be YAML, so broken JSON is an error only where it is plainly Taskmaster's.
    const json = /"(?:testStrategy|subtasks)"\s*:/.test(text) ? parseJson(text, file) : jsonOrNothing(text);
    return isTaskmaster(json) ? ['Taskmaster', readTaskmaster(json, file, tag)] : undefined;
  }
  if (/^tasks:/m.test(text) || !(hasSteps(text) || /\.md$/i.test(file))) return undefined;
  const source = readSpecKit(text, file);
  if (source.items.length > 0) return ['spec-kit', source];
  throw new FleetError(
    `${file}: the file has no tasks. In Markdown, a task is a line such as "- [ ] T001 Add the table"`,
  );
}

function jsonOrNothing(text = ''): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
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
