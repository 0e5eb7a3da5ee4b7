// One agent turn, from a clean workspace to a commit, in a way that a crash at any point cannot spoil.
import { mkdirSync, writeFileSync } from 'node:fs';
import type { AgentConfig } from '../../config/config.ts';
import { extendSummary, withBody } from '../../domain/attempt/commit-message.ts';
import type { TurnMark } from '../../domain/job.ts';
import { mayWrite } from '../../domain/prompt-input.ts';
import { fingerprintsOf } from '../../secrets/fingerprints.ts';
import type { StepContext } from '../../steps/worker-context.ts';
import type { PooledWorkspace } from '../../workspace/pooled-workspace.ts';
import type { Installed } from '../../workspace/setup/dependencies.ts';
import { driverOf } from '../drivers.ts';
import { writePrompt } from '../prompts/render.ts';
import { AgentRun, type RunPlan } from './agent-run.ts';
import { describeUnstored, maskLeaks, saveInterruptedEdits, saveEdits } from './edits.ts';
import { keepEvidence } from './evidence.ts';
import type { Effort, TurnOutcome, TurnRequest, TurnResult } from './request.ts';
import type { Steering } from './steering.ts';

export interface TurnContext {
  context: StepContext;
  pooled: PooledWorkspace;
  request: TurnRequest;
  agent: AgentConfig;
  installed?: Installed;
  steering: Steering;
}

/** How far a turn got. It is stored with the workspace, since neither is useful without the other. */
interface TurnProgress extends TurnMark {
  starts: number;
  session?: string;
  delivered: string[];
  /** Their texts, for a turn that starts again: nobody sends a delivered message twice. */
  deliveredTexts?: string[];
  /** Set once the agent has ended, after which it is never run again. */
  end?: TurnOutcome;
  effort?: Effort;
  leaks: string[];
}

/** A turn that crashes its supervisor every time must not be paid for forever. */
const MAX_STARTS = 30;

const sumOf = (a: Effort | undefined, b: Effort | undefined): Effort => ({
  steps: (a?.steps ?? 0) + (b?.steps ?? 0),
  ms: (a?.ms ?? 0) + (b?.ms ?? 0),
});

export async function runTurn(turn: TurnContext): Promise<Omit<TurnResult, 'usage'>> {
  const { context, pooled, request, agent } = turn;
  const { resumes, guarded } = driverOf(agent);
  const unfinished = context.resources.pool.unfinishedTurn(pooled) && (pooled.mark as TurnProgress);
  const continues =
    unfinished !== undefined && (unfinished.end !== undefined || (guarded && unfinished.session !== undefined));
  const progress = continues ? unfinished : await resetWorkspace(turn, unfinished);

  if (progress.starts >= MAX_STARTS) {
    progress.end ??= {
      kind: 'broken',
      reason: `One turn was interrupted ${MAX_STARTS} times.`,
      hint: "See supervisor.log in Fleet's root.",
    };
  }
  const end = progress.end ?? (await runAgent(turn, progress, continues));
  const { effort, delivered: steered } = progress;
  const result = { end, effort, steered, session: resumes ? progress.session : undefined };
  if (!mayWrite(request.promptInput)) return result;

  const isDone = end.kind === 'finished' && !['ask', 'blocked', 'wrong_check'].includes(end.marker?.kind ?? '');
  const summary = isDone ? extendSummary(request.summary, context.worker.root.blobs.get(end.message)) : request.summary;
  const message = withBody(request.commitMessage ?? '', summary);
  const scope = request.promptInput.kind === 'edit' ? request.promptInput.task.scope : [];
  const { leftOut, ...edits } = await saveEdits(context, pooled, request.base, message, continues, scope);
  return { ...result, edits, summary, unstored: describeUnstored(progress.leaks, leftOut) };
}

/** Resets the workspace to how it was before the turn. */
async function resetWorkspace(
  { context, pooled, request }: TurnContext,
  earlier: TurnProgress | undefined,
): Promise<TurnProgress> {
  if (earlier && mayWrite(request.promptInput)) await saveInterruptedEdits(context, pooled);
  await pooled.checkout(request.base);
  if (request.edits) await pooled.workspace.restore(request.edits);
  return {
    step: context.step,
    base: request.base,
    placed: [],
    starts: earlier?.starts ?? 0,
    session: request.session,
    delivered: earlier?.delivered ?? [],
    deliveredTexts: earlier?.deliveredTexts,
    leaks: [],
  };
}

async function runAgent(turn: TurnContext, progress: TurnProgress, interrupted: boolean): Promise<TurnOutcome> {
  const { context, pooled, request, agent, installed, steering } = turn;
  const { root } = context.worker;
  const mounts = await pooled.prepareMounts(context, installed, 'agent');
  const withDelivered = (text: string): string => [text, ...(progress.deliveredTexts ?? [])].join('\n\n');
  const prompt = interrupted
    ? await writePrompt(context, pooled, request, 'resumed')
    : withDelivered(await writePrompt(context, pooled, request, progress.starts > 0 ? 'restarted' : undefined));
  mkdirSync(root.job(context.step), { recursive: true });
  writeFileSync(root.stepFile(context.step, 'prompt.md'), prompt);
  await pooled.setMark(Object.assign(progress, { starts: progress.starts + 1, placed: pooled.placed }));
  for (const id of progress.delivered) steering.markDelivered(id);

  const beforeCrash = progress.effort;
  const saveProgress: RunPlan['saveProgress'] = ({ session, delivered, effort }) => {
    if (effort) progress.effort = sumOf(beforeCrash, effort);
    progress.session = session ?? progress.session;
    if (delivered) progress.delivered.push(delivered);
    const text = delivered && steering.textOf(delivered);
    if (text) (progress.deliveredTexts ??= []).push(text);
    // If this write fails, the one at the end of the turn reports why.
    pooled.setMark(progress).then(
      () => delivered && steering.markDelivered(delivered),
      () => undefined,
    );
  };
  const earlier = progress.fingerprints ?? [];
  const run = new AgentRun(context, request, {
    agent,
    prompt,
    wholePrompt: () => writePrompt(context, pooled, { ...request, briefed: false }).then(withDelivered),
    mounts,
    session: progress.session,
    interrupted,
    used: sumOf(request.used, beforeCrash),
    steering,
    saveProgress,
    async recordSecrets(secrets) {
      progress.fingerprints = [...earlier, ...fingerprintsOf(secrets)];
      if (progress.fingerprints.length > 0) await pooled.setMark(progress);
    },
  });
  const end = await run.run();
  if (request.promptInput.kind === 'verify') keepEvidence(context, pooled, run.secrets);
  const leaks = mayWrite(request.promptInput)
    ? await maskLeaks(context, pooled, request.base, run.secrets, earlier)
    : [];
  await pooled.setMark(Object.assign(progress, { end, leaks, effort: sumOf(beforeCrash, run.effort) }));
  return end;
}
