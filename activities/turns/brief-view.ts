// Looks up what a brief refers to, and gives it the shape that its template needs.
import type { Brief, Claim, DiffPart, Landing, TaskBrief, TaskOutline } from '../../lib/core/brief.ts';
import { bodyOf } from '../../lib/core/commit-message.ts';
import { abridgeDiff } from '../../lib/core/diff-parts.ts';
import type { BlobId } from '../../lib/core/ids.ts';
import type { Message } from '../../lib/core/mail.ts';
import { tail } from '../../lib/core/text.ts';
import type { ChangeLimits } from '../../lib/domain/permission.ts';
import type { StepContext } from '../host/host.ts';

export type TemplateData = Record<string, unknown>;

const DIFF_CHARS = 60_000;
/** Shared by all the workers whose last messages one prompt quotes. */
const SUMMARIES_CHARS = 60_000;
const NAMED_PATHS = 30;

/** @param head The commit that the workspace holds. */
export async function briefView(work: StepContext, brief: Brief, head: string): Promise<TemplateData> {
  switch (brief.kind) {
    case 'edit':
      return {
        ...limitsView(brief.task),
        task: await taskView(work, brief.task),
        landed: await landingsView(work, brief.landed),
        siblings: brief.siblings.map(({ title, scope }) => ({ title, scope: listed(scope) })),
        earlier: brief.earlier.map(messageView),
      };
    case 'node':
      return { charter: text(work, brief.charter) };
    case 'resolve':
      return limitsView(brief.limits);
    case 'frame':
      return {
        inventory: text(work, brief.inventory),
        rejected: brief.rejected.map(({ framing, note }) => ({ note, proposal: JSON.stringify(framing, null, 2) })),
      };
    case 'decompose': {
      const { may_touch, max_files: maxFiles = work.config.limits.max_files } = brief.framing;
      return { ...limitsView({ may_touch, maxFiles }), inventory: text(work, brief.inventory) };
    }
    case 'replan':
      return { ...limitsView(brief.task), task: await taskView(work, brief.task), board: brief.board.map(outlineView) };
    case 'review':
      return { part: partView(work, brief.part), landed: await landingsView(work, brief.landed) };
    case 'confirm':
      return { finding: text(work, brief.finding.spec), cited: await landingsView(work, brief.cited) };
    case 'justify':
      return {
        task: { title: brief.task.title, spec: text(work, brief.task.spec) },
        claim: { [brief.claim.kind]: await claimView(work, brief.claim, head) },
      };
    case 'signoff':
      return {
        part: partView(work, brief.part),
        board: brief.board.map(outlineView),
        summaries: await summariesIn(work, `${brief.base}..${head}`),
        replies: await Promise.all(
          brief.replies.map(async ({ reviewer, spec, commit, noChange = '', state }) => ({
            ...{ reviewer, state, noChange, commit: commit ?? '', objection: text(work, spec) },
            said: commit ? await summaryOf(work, commit) : '',
          })),
        ),
      };
  }
}

export function messageView({ text, from, answers }: Message): TemplateData {
  return {
    text,
    answers: answers ?? '',
    byDefault: from === 'default',
    sender: from === 'person' ? 'the person who runs this fleet' : from,
  };
}

const text = ({ host }: StepContext, blob: BlobId | undefined): string => (blob ? host.root.blobs.get(blob) : '');

const listed = (paths: string[]): string =>
  paths.slice(0, NAMED_PATHS).join(', ') + (paths.length > NAMED_PATHS ? ', …' : '');

function limitsView({ may_touch, maxFiles, allowed }: ChangeLimits): TemplateData {
  return {
    maxFiles: maxFiles + (allowed?.files ?? 0),
    allowed: may_touch.join(', '),
    permitted: listed(allowed?.paths ?? []),
  };
}

function partView(work: StepContext, { number, of, ...part }: DiffPart): TemplateData {
  return { number, of, split: of > 1, text: text(work, part.text), files: text(work, part.files) };
}

function outlineView(task: TaskOutline): TemplateData {
  return { ...task, needs: task.needs.join(', '), parent: task.parent ?? '', noChange: task.noChange ?? '' };
}

async function diffView({ site }: StepContext, from: string, to: string): Promise<TemplateData> {
  const diff = abridgeDiff(await site.repository.git.patch(from, to));
  return { diff: diff.slice(0, DIFF_CHARS), cut: diff.length > DIFF_CHARS };
}

async function taskView(work: StepContext, { setback, ...task }: TaskBrief): Promise<TemplateData> {
  return {
    ...task,
    spec: text(work, task.spec),
    scope: listed(task.scope.filter((glob) => glob !== '**')),
    setback: setback && {
      ...setback,
      [setback.kind]: true,
      ...(setback.commit && (await diffView(work, `${setback.commit}^`, setback.commit))),
    },
  };
}

async function claimView(work: StepContext, claim: Claim, head: string): Promise<TemplateData> {
  if (claim.kind === 'no_change') return claim;
  return { ...claim, paths: listed(claim.paths), ...(await diffView(work, claim.from, head)) };
}

function landingsView(work: StepContext, landings: Landing[]): Promise<TemplateData[]> {
  return Promise.all(
    landings.map(async (landing) => ({
      ...landing,
      spec: text(work, landing.spec),
      files: listed(await work.site.repository.changedFiles(`${landing.commit}^`, landing.commit)),
      said: tail(await summaryOf(work, landing.commit), SUMMARIES_CHARS / landings.length),
    })),
  );
}

async function summaryOf({ site }: StepContext, commit: string): Promise<string> {
  return bodyOf(await site.repository.git.text('log', '-1', '--format=%B', commit));
}

async function summariesIn({ site }: StepContext, range: string): Promise<TemplateData[]> {
  const log = ['log', '-z', '--reverse', '--first-parent', '--grep=^Fleet-Epic: ', '--format=%B', range];
  const messages = (await site.repository.git.list(...log)).filter(bodyOf);
  return messages.map((message) => ({
    subject: message.slice(0, message.indexOf('\n')),
    said: tail(bodyOf(message), Math.floor(SUMMARIES_CHARS / messages.length)),
  }));
}
