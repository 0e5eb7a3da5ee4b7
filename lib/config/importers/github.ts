import * as z from 'zod';
import { quoted } from '../../text/spelling.ts';
import { expected, isRecord, wholeNumber } from '../fields.ts';
import { linksIn, type IssueReference } from './github-links.ts';
import { check, hasComments, key, optionalList, optionalText, record, word } from './json.ts';
import { withoutComments } from './markdown.ts';
import { latestVersions } from './repeats.ts';
import { isOpen, noteOn, type ImportedItem, type ImportSource } from './source.ts';

const FIELDS = 'number,title,body,state,stateReason,labels,url,blockedBy,parent,subIssues';
const GH_EXPORT = `gh issue list --state all --limit 5000 --json ${FIELDS}`;
const GH_DEFAULT_LIMIT = 30;

const linked = record({ number: wholeNumber(1), url: optionalText, state: word.nullish(), title: optionalText });
const connection = record({ nodes: optionalList(linked), totalCount: wholeNumber(0).nullish() }).nullish();
const issueSchema = record({
  number: wholeNumber(1),
  title: key,
  body: z.string(expected('text')).nullable(),
  state: word,
  stateReason: optionalText,
  // The REST API's names. Its lists of issues also hold pull requests.
  state_reason: optionalText,
  updated_at: optionalText,
  html_url: optionalText,
  pull_request: z.unknown().optional(),
  updatedAt: optionalText,
  comments: z.unknown().optional(),
  url: optionalText,
  labels: optionalList(z.preprocess((label) => (isRecord(label) ? label.name : label), key)),
  blockedBy: connection,
  subIssues: connection,
  parent: linked.nullish(),
});

type GithubIssue = z.output<typeof issueSchema>;

const HOLDING_LABEL = /^(?:status\W+)?(?:blocked|on.hold|wontfix|duplicate|invalid)$/i;
const PRIORITY_LABEL = /^(?:priority\W+)?p([0-4])$/i;

/** An issue's page, and not its address in the API. */
const ISSUE_PAGE = /^https?:\/\/[\w.-]{1,253}(?::\d{1,5})?(?:\/[\w.-]{1,100}){2}\/issues\/\d{1,12}$/;

const repositoryIn = (url: string | null | undefined): string | undefined =>
  /([^/]{1,100}\/[^/]{1,100})\/(?:issues|pull)\/\d+$/.exec(url ?? '')?.[1]?.toLowerCase();

export function readGithub(list: unknown[], file: string): ImportSource {
  // gh lists the newest first, and work is filed in the order in which it is meant.
  const records = list
    .map((value, index) => check(issueSchema, value, `${file}: entry ${index + 1}`, `Export them with: ${GH_EXPORT}`))
    .sort((a, b) => a.number - b.number);
  const ownRepository = repositoryIn(records[0]?.url);
  const idOf = ({ number, url, repository = repositoryIn(url) }: IssueReference): string =>
    repository && repository !== ownRepository ? `${repository}#${number}` : String(number);
  const { latest, notes } = latestVersions(records, (issue) => ({
    id: idOf(issue),
    // Without URLs, two repositories may have the same number.
    identity: issue.url ?? issue.title,
    updated: issue.updatedAt ?? issue.updated_at,
  }));
  const [issues, pulls] = [latest.filter((each) => !each.pull_request), latest.filter((each) => each.pull_request)];
  const closedPulls = new Set(pulls.filter(({ state }) => state === 'closed').map(idOf));
  const entries = issues.map((issue) => ({ issue, item: itemOf(issue, idOf(issue)) }));
  const items = entries.map(({ item }) => item);
  const byId = new Map(items.map((item) => [item.id, item]));
  const matters = (other: IssueReference): boolean =>
    byId.has(idOf(other)) || ((other.state ?? 'open') === 'open' && !closedPulls.has(idOf(other)));

  const nest = (parent: ImportedItem, others: IssueReference[], isLinkedByText: boolean): void => {
    for (const other of others.filter(matters)) {
      const child = byId.get(idOf(other)) ?? missing(idOf(other), other);
      if (!byId.has(child.id)) items.push(child);
      byId.set(child.id, child);
      if (child.parent === undefined) Object.assign(child, { parent: parent.id, isLinkedByText });
      // A second list that names it still waits for it.
      if (child.parent !== parent.id) parent.needs.push(child.id);
    }
  };

  // GitHub's own links come first, because it takes rights in the repository to make one.
  for (const { issue, item } of entries) {
    if (issue.parent && byId.has(idOf(issue.parent))) item.parent = idOf(issue.parent);
    nest(item, issue.subIssues?.nodes ?? [], false);
  }
  for (const { issue, item } of entries) {
    const written = linksIn(issue.body ?? '', repositoryIn(issue.url));
    item.needs = item.needs.concat([...(issue.blockedBy?.nodes ?? []), ...written.needs].filter(matters).map(idOf));
    for (const other of written.blocks) byId.get(idOf(other))?.needs.push(item.id);
    nest(item, written.children, true);
  }
  const stripped = entries.flatMap(({ issue, item }) =>
    isOpen(item) && item.text !== bodyOf(issue).trim() ? item.id : [],
  );
  notes.push(...notesOn(records), ...noteOn('Pull requests are left out', pulls.map(idOf)));
  if (stripped.length > 0)
    notes.push(`HTML comments, which GitHub does not show, are left out of the text of ${stripped.join(', ')}.`);
  const name = `${ownRepository?.split('/')[1] ?? 'github'} issues`;
  return { name, goal: 'Resolve the open issues of this project.', items, notes };
}

const bodyOf = ({ body }: GithubIssue): string => body?.replace(/\r\n?/g, '\n') ?? '';

function itemOf(issue: GithubIssue, id: string): ImportedItem {
  const closed = /^(?:not_planned|duplicate)$/i.test(issue.stateReason ?? issue.state_reason ?? '')
    ? 'dropped'
    : 'done';
  const isCut = (links: GithubIssue['blockedBy']): boolean => !!links && (links.totalCount ?? 0) > links.nodes.length;
  const [priority] = issue.labels.flatMap((label) => PRIORITY_LABEL.exec(label)?.[1] ?? []).sort();
  const page = ISSUE_PAGE.exec(issue.html_url ?? issue.url ?? '')?.[0];
  return {
    id,
    title: issue.title,
    text: withoutComments(bodyOf(issue)).trim(),
    status: issue.state === 'closed' ? closed : 'open',
    needs: [],
    holds: [
      ...(/^(?:open|closed)$/.test(issue.state) ? [] : [`its state is ${quoted(issue.state)}`]),
      ...issue.labels.filter((label) => HOLDING_LABEL.test(label)).map((label) => `it is labelled ${quoted(label)}`),
      ...(isCut(issue.blockedBy) ? ['the file lists only some of the issues that block it'] : []),
      ...(isCut(issue.subIssues) ? ['the file lists only some of its sub-issues'] : []),
    ],
    hasComments: hasComments(issue.comments),
    labels: issue.labels,
    fields: {
      ...(priority !== undefined && { priority: Number(priority) }),
      ...(page && issue.state !== 'closed' && { closes: page }),
    },
  };
}

/** Stands in for a sub-issue, so that its parent is not done without it. */
function missing(id: string, { title }: IssueReference): ImportedItem {
  return {
    id,
    title: title ?? id,
    text: '',
    status: 'open',
    needs: [],
    holds: ['it is a sub-issue that is not in the file'],
  };
}

function notesOn(issues: GithubIssue[]): string[] {
  const gaps = [
    issues.length === GH_DEFAULT_LIMIT && `it has ${GH_DEFAULT_LIMIT} issues, which is where gh stops by default`,
    issues.every(({ blockedBy }) => blockedBy === undefined) &&
      'it has no blockedBy field, so only dependencies in the text count',
  ].filter(Boolean);
  return gaps.length > 0 ? [`The file may be incomplete: ${gaps.join(', and ')}. For all of it: ${GH_EXPORT}`] : [];
}
