// Looks up what a prompt input refers to, and gives it the shape that its template needs.
import { bodyOf } from '../../domain/attempt/commit-message.ts';
import type { ChangeLimits } from '../../domain/attempt/permission.ts';
import type { CheckScript } from '../../domain/epic/checks.ts';
import type { BlobId } from '../../domain/ids.ts';
import type { Message } from '../../domain/messages.ts';
import type {
  PromptInput,
  Claim,
  DiffPart,
  GoalContext,
  Landing,
  TaskPromptInput,
  TaskOutline,
} from '../../domain/prompt-input.ts';
import type { StepContext } from '../../steps/worker-context.ts';
import { abridgeDiff } from '../../text/diff.ts';
import { tail } from '../../text/format.ts';
import { EVIDENCE_FOLDER } from '../turn/evidence.ts';

export type TemplateData = Record<string, unknown>;

const DIFF_CHARS = 60_000;
/** Shared by all the workers whose last messages one prompt quotes. */
const SUMMARIES_CHARS = 60_000;
/** Shared by all the tasks of a plan that is amended. */
const SPECS_CHARS = 200_000;
const NAMED_PATHS = 30;

/** @param head The commit that the workspace holds. */
export async function promptView(context: StepContext, promptInput: PromptInput, head: string): Promise<TemplateData> {
  switch (promptInput.kind) {
    case 'edit':
      return {
        ...limitsView(promptInput.task),
        task: await taskView(context, promptInput.task),
        hasChecks: !!promptInput.task.check || !!promptInput.checks?.length,
        landed: await landingsView(context, promptInput.landed),
        siblings: promptInput.siblings.map(({ title, scope }) => ({ title, scope: listed(scope) })),
        earlier: promptInput.earlier.map(messageView),
      };
    case 'node':
      return { charter: text(context, promptInput.charter) };
    case 'resolve':
      return limitsView(promptInput.limits);
    case 'frame':
      return {
        inventory: text(context, promptInput.inventory),
        earlier: promptInput.earlier.map(messageView),
        rejected: promptInput.rejected.map(({ framing, note }) => ({
          note,
          proposal: JSON.stringify(framing, null, 2),
        })),
      };
    case 'decompose': {
      const { may_touch, max_files: maxFiles = context.config.limits.max_files } = promptInput.framing;
      return { ...limitsView({ may_touch, maxFiles }), inventory: text(context, promptInput.inventory) };
    }
    case 'amend': {
      const { graph, limits, amendment } = promptInput;
      // It is shown with the keys of an answer, since a model copies them.
      const { droppedChecks, ...rejected } = amendment.rejected ?? {};
      const specOf = (spec?: BlobId): string => text(context, spec).slice(0, SPECS_CHARS / graph.length);
      const withSpec = (key: string, value: unknown): unknown =>
        key === 'spec' ? text(context, value as BlobId) : ['script', 'check'].includes(key) ? undefined : value;
      return {
        ...limitsView(limits),
        graph: graph.map((task) => ({ ...outlineView(task), spec: specOf(task.spec) })),
        rejected: amendment.rejected && JSON.stringify({ ...rejected, drop_checks: droppedChecks }, withSpec, 2),
      };
    }
    case 'replan':
      return {
        ...limitsView(promptInput.task),
        task: await taskView(context, promptInput.task),
        graph: promptInput.graph.map(outlineView),
      };
    case 'review':
      return { part: partView(context, promptInput.part), landed: await landingsView(context, promptInput.landed) };
    case 'confirm':
      return {
        finding: text(context, promptInput.finding.spec),
        cited: await landingsView(context, promptInput.cited),
      };
    case 'justify':
      return {
        task: { title: promptInput.task.title, spec: text(context, promptInput.task.spec) },
        claim: { [promptInput.claim.kind]: await claimView(context, promptInput.claim, head) },
      };
    case 'verify':
    case 'signoff':
      return {
        part: 'part' in promptInput && partView(context, promptInput.part),
        evidence: EVIDENCE_FOLDER,
        graph: promptInput.graph.map(outlineView),
        summaries: await summariesIn(context, `${promptInput.base}..${head}`),
        replies: await Promise.all(
          promptInput.replies.map(async ({ reviewer, spec, commit, noChange = '', state }) => ({
            ...{ reviewer, state, noChange, commit: commit ?? '', objection: text(context, spec) },
            said: commit ? await summaryOf(context, commit) : '',
          })),
        ),
      };
  }
}

export function checksView(context: StepContext, { checks = [] }: GoalContext): TemplateData[] {
  return checks.map(({ id, about, script }) => ({ id, about, script: scriptView(context, script) }));
}

/** False for a hidden one. */
function scriptView({ worker }: StepContext, script: BlobId | undefined): TemplateData | false {
  const { run, files = {}, hidden } = script ? worker.root.blobs.json<CheckScript>(script) : { run: '', hidden: true };
  return !hidden && { run, files: Object.entries(files).map(([path, text]) => ({ path, text })) };
}

const SENDERS = new Map([
  ['person', 'the person who runs this fleet'],
  ['agent', 'the coding agent of the person who runs this fleet'],
]);

export function messageView({ text, from, answers }: Message): TemplateData {
  return {
    text,
    answers: answers ?? '',
    byDefault: from === 'default',
    byAgent: from === 'agent',
    sender: SENDERS.get(from) ?? from,
  };
}

const text = ({ worker }: StepContext, blob: BlobId | undefined): string => (blob ? worker.root.blobs.get(blob) : '');

const listed = (paths: string[]): string =>
  paths.slice(0, NAMED_PATHS).join(', ') + (paths.length > NAMED_PATHS ? ', …' : '');

function limitsView({ may_touch, maxFiles, allowed }: ChangeLimits): TemplateData {
  return {
    maxFiles: maxFiles + (allowed?.files ?? 0),
    allowed: may_touch.join(', '),
    permitted: listed(allowed?.paths ?? []),
  };
}

function partView(context: StepContext, { number, of, ...part }: DiffPart): TemplateData {
  return { number, of, split: of > 1, text: text(context, part.text), files: text(context, part.files) };
}

function outlineView(task: TaskOutline): TemplateData {
  return { ...task, needs: task.needs.join(', '), parent: task.parent ?? '', noChange: task.noChange ?? '' };
}

async function diffView({ resources }: StepContext, from: string, to: string): Promise<TemplateData> {
  const diff = abridgeDiff(await resources.repository.git.patch(from, to));
  return { diff: diff.slice(0, DIFF_CHARS), cut: diff.length > DIFF_CHARS };
}

async function taskView(context: StepContext, { lastFailure, ...task }: TaskPromptInput): Promise<TemplateData> {
  return {
    ...task,
    spec: text(context, task.spec),
    check: task.check && { script: scriptView(context, task.check) },
    scope: listed(task.scope.filter((glob) => glob !== '**')),
    lastFailure: lastFailure && {
      ...lastFailure,
      [lastFailure.kind]: true,
      ...(lastFailure.commit && (await diffView(context, `${lastFailure.commit}^`, lastFailure.commit))),
    },
  };
}

async function claimView(context: StepContext, claim: Claim, head: string): Promise<TemplateData> {
  if (claim.kind === 'no_change') return claim;
  return { ...claim, paths: listed(claim.paths), ...(await diffView(context, claim.from, head)) };
}

function landingsView(context: StepContext, landings: Landing[]): Promise<TemplateData[]> {
  return Promise.all(
    landings.map(async (landing) => ({
      ...landing,
      spec: text(context, landing.spec),
      files: listed(await context.resources.repository.git.changedFiles(`${landing.commit}^`, landing.commit)),
      said: tail(await summaryOf(context, landing.commit), SUMMARIES_CHARS / landings.length),
    })),
  );
}

async function summaryOf({ resources }: StepContext, commit: string): Promise<string> {
  return bodyOf(await resources.repository.git.text('log', '-1', '--format=%B', commit));
}

async function summariesIn({ resources }: StepContext, range: string): Promise<TemplateData[]> {
  const log = ['log', '-z', '--reverse', '--first-parent', '--grep=^Fleet-Epic: ', '--format=%B', range];
  const messages = (await resources.repository.git.list(...log)).filter(bodyOf);
  return messages.map((message) => ({
    subject: message.slice(0, message.indexOf('\n')),
    said: tail(bodyOf(message), Math.floor(SUMMARIES_CHARS / messages.length)),
  }));
}
