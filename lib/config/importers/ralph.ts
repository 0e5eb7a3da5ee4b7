/** A Ralph loop's `prd.json`. Each loop has its own names for the same few fields. */
import { basename } from 'node:path';
import { stringify } from 'yaml';
import { quoted } from '../../text/spelling.ts';
import { flag, isGiven, isRecord } from '../fields.ts';
import { check, hasAnyKey, key, optionalList, optionalText, record, word } from './json.ts';
import { withUniqueIds } from './repeats.ts';
import { isOpen, noteOn, sections, type ImportedItem, type ImportSource } from './source.ts';

type Fields = Record<string, unknown>;

const STORY_LIST = /^(?:(?:user_?)?stories|tasks|features|items)$/i;
const NAMES = {
  id: ['id'],
  title: ['title', 'name'],
  description: ['description', 'story', 'userStory'],
  criteria: ['acceptanceCriteria', 'acceptance_criteria', 'acceptance', 'criteria'],
  passes: ['passes', 'passed', 'complete', 'completed', 'done'],
  status: ['status'],
  priority: ['priority'],
  needs: ['dependsOn', 'depends_on', 'dependencies', 'blockedBy', 'blocked_by'],
};
const storySchema = record({
  id: key.nullish(),
  title: optionalText,
  description: optionalText,
  passes: flag.nullish(),
  status: word.nullish(),
  priority: word.nullish(),
  needs: optionalList(key),
});

const STATUSES: [RegExp, ImportedItem['status']][] = [
  [/^(?:open|pending|todo|to_do|not_started|ready|planned|backlog|failing)$/, 'open'],
  [/^(?:in_progress|started|review)$/, 'taken'],
  [/^(?:done|completed?|passed|passing|closed)$/, 'done'],
  [/^(?:cancell?ed|skipped)$/, 'dropped'],
];
const PRIORITY_WORDS = ['critical', 'high', 'medium', 'low'];

const recordsIn = (value: unknown): Fields[] => (Array.isArray(value) ? value.filter(isRecord) : []);
const isStory = (value: Fields): boolean => NAMES.passes.some((name) => typeof value[name] === 'boolean');

const statusNamed = (status: string): ImportedItem['status'] | undefined =>
  STATUSES.find(([words]) => words.test(status))?.[1];

const hasOpenEntry = (list: unknown): boolean =>
  recordsIn(list).some(
    (entry) =>
      NAMES.passes.some((name) => entry[name] === false) ||
      ['open', 'taken'].includes(statusNamed(word.safeParse(entry.status).data ?? '') ?? ''),
  );

/**
 * The keys that hold a list of stories, or have one further down, as a list of phases does. With `needsState`, only
 * lists count that say what is done.
 */
function storyKeysOf(fields: Fields, needsState: boolean): string[] {
  return Object.entries(fields).flatMap(([name, value]) => {
    const entries = recordsIn(value);
    const isListed = (entry: Fields): boolean =>
      'passes' in entry || (STORY_LIST.test(name) && (!needsState || isStory(entry) || 'status' in entry));
    const below = isRecord(value) ? [value] : entries;
    return entries.some(isListed) || below.some((entry) => storyKeysOf(entry, needsState).length > 0) ? name : [];
  });
}

export function isRalph(json: unknown, file: string): boolean {
  const entries = recordsIn(isRecord(json) ? json.tasks : json);
  if (entries.some((entry) => hasAnyKey(entry, 'spec', 'needs', 'mode'))) return entries.some(isStory);
  if (isRecord(json) && Array.isArray(json.userStories ?? json.user_stories ?? json.stories)) return true;
  const lists = isRecord(json) ? Object.values(json) : [json];
  if (lists.flatMap(recordsIn).some((entry) => 'passes' in entry)) return true;
  const isFleet = hasAnyKey(json, 'name') && entries.every((entry) => !hasAnyKey(entry, 'description'));
  return (
    /\bprd\b/i.test(basename(file)) && typeof json === 'object' && json !== null && !(isFleet && entries.length > 0)
  );
}

export function readRalph(json: unknown, file: string): ImportSource {
  const root = isRecord(json) ? json : { stories: json };
  // Beside the work, a file may have a catalogue of features.
  const needsState = storyKeysOf(root, true).length > 0;
  const lists = storyKeysOf(root, needsState);
  const read = storiesBelow(root, `${file}: `, undefined, { count: 0, needsState });
  const { items, notes } = withUniqueIds(read);

  // Ralph takes one story at a time, so each counts on those before it, unless the file says what it depends on.
  const groups = new Set(items.map(({ parent }) => parent));
  const statesNeeds = items.some(({ needs }) => needs.length > 0);
  const ahead = new Set(items.filter((item) => isOpen(item) && !groups.has(item.id)).map(({ id }) => id));
  let previous: string[] = [];
  for (const [index, item] of items.entries()) {
    if (!ahead.has(item.id)) continue;
    if (!statesNeeds || !read[index]?.hasNeedsField) item.needs = previous;
    // To wait for a story that needs a later one could close a cycle.
    if (item.needs.some((need) => ahead.has(need))) continue;
    ahead.delete(item.id);
    previous = [item.id];
  }

  const { branchName, description, ...rest } = without(root, lists);
  const catalogues = storyKeysOf(rest, false);
  const others = Object.keys(rest).filter((name) => !catalogues.includes(name) && hasOpenEntry(rest[name]));
  const closed = items.filter((item, index) => item.status === 'done' && read[index]?.hasOpenSteps).map(({ id }) => id);
  notes.push(
    ...noteOn('These lists do not say what is done, so they are part of the goal and not tasks', catalogues),
    ...noteOn('These lists have open entries, but are part of the goal and not tasks', others),
    ...noteOn('These stories are done, so the open steps under them count as closed', closed),
  );
  const [name = 'ralph'] = [branchName, rest.project, rest.name, rest.title].filter(isText);
  return {
    name: name.replace(/^(?:ralph|feat|feature)\//, ''),
    goal: 'Finish the open stories of this project.',
    ...(isText(description) && { goal: description }),
    background: textOf(isText(description) ? rest : without({ description, ...rest }, [])),
    items,
    notes,
  };
}

type Story = ImportedItem & { hasNeedsField?: boolean; hasOpenSteps?: boolean };

/** In the order of work: phase by phase, and within a list by priority. */
function storiesBelow(
  fields: Fields,
  path: string,
  parent: string | undefined,
  walk: { count: number; needsState: boolean },
): Story[] {
  return storyKeysOf(fields, walk.needsState).flatMap((name) => {
    const value = fields[name];
    if (isRecord(value)) return storiesBelow(value, `${path}${name}.`, parent, walk);
    const families = (value as unknown[]).map((entry, index): Story[] => {
      const where = `${path}${name}[${index}]`;
      const own = isText(entry) ? { description: entry } : check(record({}).loose(), entry, where);
      // A phase may have a flag of its own too. What a story lists under any other name are its steps.
      const lists = storyKeysOf(own, walk.needsState).filter((list) => !isStory(own) || /stories$/i.test(list));
      if (lists.length === 0) return [{ ...storyOf(own, where, `story-${++walk.count}`), parent }];
      const group = storyOf(without(own, lists), where, `${name}-${index + 1}`);
      // Phases and stories may each be numbered from 1.
      if (/^\d+$/.test(group.id)) group.id = `${name}-${group.id}`;
      const below = storiesBelow(own, `${where}.`, group.id, walk);
      const status = below.some(isOpen) ? group.status : 'done';
      return [{ ...group, status, parent }, ...below];
    });
    const rank = ([first]: Story[]): number => first?.fields?.priority ?? Number.MAX_SAFE_INTEGER;
    return families.sort((a, b) => rank(a) - rank(b)).flat();
  });
}

function storyOf(fields: Fields, where: string, fallbackId: string): Story {
  // "completed" may also hold a date.
  const isUsable = (name: string, key: string): boolean =>
    name === 'passes' && key !== name ? typeof fields[key] === 'boolean' : isGiven(fields[key]);
  const keys = Object.entries(NAMES).map(([name, all]) => [name, all.find((key) => isUsable(name, key)) ?? '']);
  const given = Object.fromEntries(keys.map(([name = '', written = '']) => [name, fields[written]]));
  if (isText(given.needs)) given.needs = /^none$/i.test(given.needs) ? [] : given.needs.split(',');
  const story = check(storySchema, given, where);
  const id = story.id ?? fallbackId;
  const rest = without(
    fields,
    keys.map(([, written = '']) => written),
  );
  const text = sections(story.description, { 'Acceptance criteria': textOf(given.criteria), Details: textOf(rest) });
  const priority = priorityOf(story.priority ?? '');
  const named = statusNamed(story.status ?? 'open');
  const isAtOdds = story.passes === false && named === 'done';
  const isFlagged = ['blocked', 'skip', 'skipped'].find((name) => fields[name] === true);
  return {
    id,
    title: story.title?.trim() || story.description?.trim() || id,
    text: text && [story.title, text].filter(Boolean).join('\n\n'),
    status: story.passes ? 'done' : isAtOdds ? 'open' : (named ?? 'open'),
    needs: story.needs,
    hasNeedsField: given.needs !== undefined,
    hasOpenSteps: Object.values(fields).some(hasOpenEntry),
    holds: [
      ...(named ? [] : [`its status is ${quoted(story.status ?? '')}`]),
      ...(isAtOdds ? [`its status is ${quoted(story.status ?? '')}, but it does not pass`] : []),
      ...(isFlagged ? [`it is marked ${isFlagged}`] : []),
    ],
    fields: priority === undefined ? {} : { priority },
  };
}

/** From `2`, `P2` or `medium`. */
function priorityOf(written: string): number | undefined {
  const number = /^p?(\d{1,9}(?:\.\d+)?)(?:$|_)/.exec(written)?.[1];
  if (number !== undefined) return Number(number);
  return PRIORITY_WORDS.includes(written) ? PRIORITY_WORDS.indexOf(written) : undefined;
}

const isText = (value: unknown): value is string => typeof value === 'string' && value.trim() !== '';

const isEmpty = (value: unknown): boolean =>
  !isGiven(value) || (typeof value === 'object' && Object.keys(value ?? {}).length === 0);

function without(fields: Fields, names: string[]): Fields {
  return Object.fromEntries(Object.entries(fields).filter(([name, value]) => !names.includes(name) && !isEmpty(value)));
}

/** Fields that Fleet has no use for are still meant for the agent, so they are kept as YAML. */
function textOf(value: unknown): string {
  if (isEmpty(value)) return '';
  if (Array.isArray(value) && value.every(isText)) return value.map((each) => `- ${each}`).join('\n');
  return isText(value) ? value : stringify(value, { lineWidth: 0 });
}
