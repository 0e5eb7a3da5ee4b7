import * as z from 'zod';
import { quoted } from '../../text/spelling.ts';
import { checked, expected, isRecord, numeric } from '../fields.ts';
import { check, hasComments, key, optionalList, optionalText, parseJson, record, word } from './json.ts';
import { latestVersions } from './repeats.ts';
import { noteOn, sections, type ImportedItem, type ImportSource } from './source.ts';

const issueSchema = record({
  id: key,
  title: key,
  description: optionalText,
  design: optionalText,
  acceptance_criteria: optionalText,
  notes: optionalText,
  status: word.nullish(),
  priority: numeric(z.number(expected('a number'))).nullish(),
  issue_type: word.nullish(),
  defer_until: checked((time) =>
    Number.isNaN(Date.parse(time)) ? `is no time: ${quoted(time)}` : undefined,
  ).nullish(),
  is_template: z.unknown().optional(),
  ephemeral: z.unknown().optional(),
  pinned: z.unknown().optional(),
  comments: z.unknown().optional(),
  comment_count: z.unknown().optional(),
  created_at: z.unknown().optional(),
  updated_at: z.unknown().optional(),
  labels: optionalList(key),
  dependencies: optionalList(record({ depends_on_id: key, type: word })),
});

type BeadsIssue = z.output<typeof issueSchema>;

const STATUSES = new Map<string, ImportedItem['status']>([
  ['open', 'open'],
  ['in_progress', 'taken'],
  ['hooked', 'taken'],
  ['closed', 'done'],
]);
/** Links that say nothing about the order of work. */
const INFORMATIONAL_LINKS =
  /^(?:related|relates_to|discovered_from|tracks|replies_to|duplicates|supersedes|caused_by|validates|until|attests|delegated_from|(?:authored|approved)_by|assigned_to)$/;
/** Beads stores its own internal records as issues of these types. */
const INTERNAL_TYPES = /^(?:gate|molecule|message|agent|role|rig|merge_request|convoy|event|slot)$/;

export function isBeadsRecord(value: unknown): boolean {
  return isRecord(value) && ('_type' in value || ('id' in value && 'title' in value && !('tasks' in value)));
}

/** From `issues.jsonl` or `bd export`. */
export function readBeadsLines(text: string, file: string): ImportSource {
  const issues = text.split('\n').flatMap((json, index) => {
    const line = index + 1;
    return json.trim() ? issuesIn(parseJson(json, file, line), `${file}:${line}`) : [];
  });
  return sourceOf(issues);
}

/** From `bd list --json`. */
export function readBeadsList(list: unknown[], file: string): ImportSource {
  return sourceOf(list.flatMap((value, index) => issuesIn(value, `${file}: entry ${index + 1}`)));
}

function issuesIn(value: unknown, where: string): BeadsIssue[] {
  if (isRecord(value) && (value._type ?? 'issue') !== 'issue') return [];
  return [check(issueSchema, value, where)];
}

function sourceOf(records: BeadsIssue[]): ImportSource {
  // Two branches may also have given one id to different issues.
  const { latest: issues, notes } = latestVersions(records, ({ id, title, created_at, updated_at }) => ({
    id,
    identity: typeof created_at === 'string' ? created_at : title,
    updated: updated_at,
  }));
  const deleted = new Set(issues.filter(({ status }) => status === 'tombstone').map(({ id }) => id));
  notes.push(...noteOn('Deleted issues are left out', [...deleted]));
  const kept = issues.filter(({ status }) => status !== 'tombstone');
  for (const { id } of kept) deleted.delete(id);
  const items = kept.map((issue) => itemOf(issue, deleted));
  const name = items[0]?.id.replace(/-[^-]*$/, '') ?? '';
  return { name, goal: 'Finish the open issues of this project.', items, notes };
}

function itemOf(issue: BeadsIssue, deleted: Set<string>): ImportedItem {
  const links = issue.dependencies.filter(
    (link) => !deleted.has(link.depends_on_id) && !INFORMATIONAL_LINKS.test(link.type),
  );
  const linked = (type: string): string[] => links.flatMap((link) => (link.type === type ? link.depends_on_id : []));
  const parents = linked('parent_child');
  const status = STATUSES.get(issue.status ?? 'open');
  const holds = [
    !status && `its status is ${quoted(issue.status ?? '')}`,
    issue.defer_until && Date.parse(issue.defer_until) > Date.now() && `it is deferred until ${issue.defer_until}`,
    INTERNAL_TYPES.test(issue.issue_type ?? '') && `its type is ${issue.issue_type}, which is no work for an agent`,
    issue.is_template === true && 'it is a template',
    issue.ephemeral === true && 'it is ephemeral',
    issue.pinned === true && 'it is pinned',
    parents.length > 1 && `it has several parents (${parents.join(', ')})`,
    ...links.map(({ type, depends_on_id: other }) => {
      if (type === 'blocks' || type === 'parent_child') return false;
      if (type === 'conditional_blocks') return `it is to run only if ${other} fails`;
      if (type === 'waits_for') return `it waits for the children that ${other} will have`;
      return `it has a link of the unknown type ${quoted(type)} to ${other}`;
    }),
  ];
  return {
    id: issue.id,
    title: issue.title,
    text: sections(issue.description, {
      Design: issue.design,
      'Acceptance criteria': issue.acceptance_criteria,
      Notes: issue.notes,
    }),
    status: status ?? 'open',
    needs: linked('blocks'),
    holds: holds.flatMap((hold) => hold || []),
    parent: parents[0],
    isGroup: issue.issue_type === 'epic',
    hasComments: hasComments(issue.comments ?? issue.comment_count),
    labels: issue.labels,
    fields: { priority: issue.priority ?? 2 },
  };
}
