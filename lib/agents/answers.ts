// Turns a model's last message into something that a workflow can act on, or into an error for the model to mend.
import * as z from 'zod';
import { checkCommand } from '../config/check-schema.ts';
import { LIMITS } from '../config/limits.ts';
import { parseChecks, parseTasks } from '../config/plan.ts';
import { type PlanChange, type AmendmentProposal, proposalProblem } from '../domain/epic/amendment.ts';
import type { CheckDraft } from '../domain/epic/checks.ts';
import {
  type Findings,
  type Framing,
  type Judgement,
  MAX_FINDINGS,
  type Parsed,
  type Replan,
  type ReplanAction,
  type Vote,
} from '../domain/epic/reviews.ts';
import type { BlobId } from '../domain/ids.ts';
import type { TaskOutline } from '../domain/prompt-input.ts';
import { graphProblem } from '../domain/task/graph-validation.ts';
import { replanProblem } from '../domain/task/replan.ts';
import type { PlannedTask, TaskDraft } from '../domain/task/task.ts';
import { FleetError } from '../errors.ts';
import { matchesAny } from '../globs/scope.ts';
import type { Blobs } from '../root/blobs.ts';
import { storeChecks, storeScript, storeSpecs } from '../root/specs.ts';
import { titleClosingNothing } from '../text/closing-keywords.ts';
import { oneLine } from '../text/format.ts';
import { render } from './prompts/render.ts';
import { parseAnswer } from './turn/json-answer.ts';

/** The most that a model's plan may ask for. A person approved this much. */
export interface Grant {
  mayTouch: string[];
  maxFiles: number;
  agents: string[];
}

/** These read one blob and write others, so running them twice is safe. */
export interface AnswerParsers {
  parseFraming(message: BlobId): Promise<Parsed<Framing & { checks: CheckDraft[] }>>;
  parseTaskTree(message: BlobId, grant: Grant): Promise<Parsed<TaskDraft[]>>;
  parseReplan(message: BlobId, grant: Grant, failed: string, graph: TaskOutline[]): Promise<Parsed<Replan>>;
  /** The new framing says which protected paths its tasks may ask for. */
  parseProposal(
    message: BlobId,
    grant: Omit<Grant, 'mayTouch'>,
    graph: TaskOutline[],
    checks: CheckDraft[],
  ): Promise<Parsed<AmendmentProposal>>;
  parseFindings(message: BlobId): Promise<Parsed<Findings>>;
  parseJudgement(message: BlobId): Promise<Parsed<Judgement>>;
  parseVote(message: BlobId): Promise<Parsed<Omit<Vote, 'reviewer'>>>;
}

const MAX_NEW_TASKS = 20;

const prose = z.string().trim().max(20_000);
const paths = z.array(z.string().min(1)).max(100);
const optionalCommand = z.intersection(prose, checkCommand).nullish();
const someTasks = z.array(z.unknown()).min(1);

const decision = z.object({
  question: prose.min(1),
  choice: prose.min(1),
  alternatives: z.array(prose).max(10).default([]),
});
const framing = z.object({
  decisions: z.array(decision).max(20).default([]),
  checks: z.array(z.unknown()).default([]),
  summary: prose.min(1),
  scope: prose,
  risks: z.array(prose).max(50),
  approach: prose,
  may_touch: paths.default([]),
  max_files: z.int().min(1).optional(),
});
const actions = z.object({
  actions: z
    .array(
      z.discriminatedUnion('action', [
        z.object({
          action: z.literal('respec'),
          task: z.string(),
          spec: z.string().trim().min(1),
          scope: paths.optional(),
          needs: paths.optional(),
          check: optionalCommand,
        }),
        z.object({ action: z.literal('split'), task: z.string(), into: someTasks.max(MAX_NEW_TASKS) }),
        z.object({ action: z.literal('add'), tasks: someTasks.max(MAX_NEW_TASKS) }),
      ]),
    )
    .max(MAX_NEW_TASKS),
  needs_person: prose.nullish(),
  lesson: prose.nullish(),
});
const why = prose.min(1);
const proposal = z.object({
  framing: framing.omit({ checks: true }),
  changes: z
    .array(
      z.discriminatedUnion('action', [
        z.object({ action: z.enum(['add', 'change']), why, task: z.looseObject({}) }),
        z.object({ action: z.literal('redo'), why, id: z.string(), task: z.looseObject({}) }),
        z.object({ action: z.literal('drop'), why, id: z.string() }),
      ]),
    )
    .max(LIMITS.tasks),
  checks: z.array(z.unknown()).default([]),
  drop_checks: z.array(z.string()).default([]),
});
const finding = z.object({
  title: prose.min(1),
  file: prose,
  task: prose.nullish(),
  detail: prose.min(1),
  repro: optionalCommand,
});
const findings = z.object({ findings: z.array(finding).max(MAX_FINDINGS), summary: prose.nullish() });
const vote = z.object({ approve: z.boolean(), reason: prose, title: prose.nullish() });

export function answerParsers(blobs: Blobs): AnswerParsers {
  /** `convert` refuses an answer by throwing a FleetError. */
  async function read<S, T>(
    message: BlobId,
    schema: z.ZodType<S>,
    convert: (value: S) => T | Promise<T>,
  ): Promise<Parsed<T>> {
    const answer = parseAnswer(blobs.get(message), schema);
    if (!answer.ok) return answer;
    try {
      return { ok: true, value: await convert(answer.value) };
    } catch (error) {
      if (error instanceof FleetError) return { ok: false, error: error.message };
      throw error;
    }
  }
  const script = async (run?: string | null): Promise<BlobId | undefined> =>
    run ? storeScript(blobs, { run }) : undefined;
  const drafts = (tasks: unknown[], grant: Grant): Promise<TaskDraft[]> =>
    storeSpecs(
      blobs,
      parseTasks(tasks, { agents: grant.agents }).map((task) => within(grant, task)),
    );

  return {
    parseFraming: (message) =>
      read(message, framing, async (value) => ({
        ...value,
        checks: await storeChecks(blobs, parseChecks(value.checks)),
      })),

    parseTaskTree: (message, grant) =>
      read(message, z.object({ tasks: someTasks }), async (value) => {
        const tasks = await drafts(value.tasks, grant);
        const found = graphProblem(tasks);
        if (found) throw new FleetError(`task ${found.task}: ${found.problem}`);
        for (const { id, needs } of tasks) {
          const unknown = needs.find((need) => !tasks.some((task) => task.id === need));
          if (unknown) throw new FleetError(`task ${id} needs ${unknown}, and there is no such task.`);
        }
        return tasks;
      }),

    parseReplan: (message, grant, failed, graph) =>
      read(message, actions, async (value) => {
        const read = await Promise.all(
          value.actions.map(async (action): Promise<ReplanAction> => {
            if (action.action === 'respec') {
              const check = action.check === undefined ? undefined : ((await script(action.check)) ?? null);
              return { ...action, check, spec: await blobs.put(action.spec), excerpt: oneLine(action.spec, 600) };
            }
            if (action.action === 'split') return { ...action, into: await drafts(action.into, grant) };
            return { ...action, tasks: await drafts(action.tasks, grant) };
          }),
        );
        const problem = replanProblem(graph, failed, read);
        if (problem) throw new FleetError(problem);
        const line = (text?: string | null): string | undefined => oneLine(text ?? '', 600) || undefined;
        return { actions: read, needsPerson: line(value.needs_person), lesson: line(value.lesson) };
      }),

    parseProposal: (message, granted, graph, checks) =>
      read(message, proposal, async ({ framing, ...value }) => {
        const grant = { ...granted, mayTouch: framing.may_touch, maxFiles: framing.max_files ?? granted.maxFiles };
        const changes = await Promise.all(
          value.changes.map(async (change): Promise<PlanChange> => {
            if (change.action === 'drop') return change;
            const [task] = (await drafts([change.task], grant)) as [TaskDraft];
            // The default of a new task would widen a limit that the person has set.
            const keepsLimit = change.action === 'change' && change.task.max_files === undefined;
            return { ...change, task: keepsLimit ? { ...task, max_files: undefined } : task };
          }),
        );
        const proposed = await storeChecks(blobs, parseChecks(value.checks));
        const whole = { framing, changes, checks: proposed, droppedChecks: value.drop_checks };
        const problem = proposalProblem(graph, checks, whole);
        if (problem) throw new FleetError(problem);
        return whole;
      }),

    parseFindings: (message) =>
      read(message, findings, async (value) => ({
        summary: (value.summary ?? '').slice(0, 2000),
        findings: await Promise.all(
          value.findings.map(async (finding) => ({
            title: oneLine(finding.title, 150),
            file: oneLine(finding.file, 300).replace(/^\.\/|:\d+(?:[-:]\d+)?$/g, ''),
            spec: await blobs.put(render('finding', finding)),
            task: oneLine(finding.task ?? '', 64),
            repro: await script(finding.repro),
          })),
        ),
      })),

    parseJudgement: (message) =>
      read(message, z.object({ confirmed: z.boolean(), reason: z.string() }), ({ confirmed, reason }) => ({
        confirmed,
        reason: reason.slice(0, 4000),
      })),

    parseVote: (message) =>
      read(message, vote, async ({ approve, reason, title }) => {
        if (approve) return { approve, reason };
        const [sentence = ''] = reason.split(/[.!?]\s|\n/);
        const spec = await blobs.put(render('objection', { reason }));
        return { approve, reason, spec, title: oneLine(title || `fix: ${sentence}`, 100) };
      }),
  };
}

/** A task whose limit is not stated gets the granted one. */
function within(grant: Grant, task: PlannedTask): PlannedTask {
  const beyond = task.may_touch.find(
    (glob) => !grant.mayTouch.includes(glob) && (/[*?{[]/.test(glob) || !matchesAny(grant.mayTouch, glob)),
  );
  if (beyond)
    throw new FleetError(
      `task ${task.id}: may_touch has ${beyond}, which no person has allowed. Leave it out of may_touch: if the task needs it, the person is asked when the change is ready.`,
    );
  if ((task.max_files ?? 0) > grant.maxFiles)
    throw new FleetError(
      `task ${task.id}: max_files may be ${grant.maxFiles} at most. Split the task, or leave max_files out.`,
    );
  if (task.mode === 'manual' && task.spec && !task.reason)
    throw new FleetError(`task ${task.id}: set "mode": "auto", or say in "reason" why only a person can do it.`);
  if (task.state === 'done' || task.state === 'dropped')
    throw new FleetError(`task ${task.id}: a new task cannot be ${task.state}. Leave it out.`);
  if (task.closes)
    throw new FleetError(`task ${task.id}: only a person says which issue a task closes. Leave closes out.`);
  return { ...task, title: titleClosingNothing(task.title), max_files: task.max_files ?? grant.maxFiles };
}
