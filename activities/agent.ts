import { Semaphore } from 'async-mutex';
import { messageText } from '../lib/agents/prompts/render.ts';
import { overBudget } from '../lib/agents/turn/agent-run.ts';
import { saveInterruptedEdits } from '../lib/agents/turn/edits.ts';
import type { TurnOutcome, TurnRequest, TurnResult } from '../lib/agents/turn/request.ts';
import { Steering } from '../lib/agents/turn/steering.ts';
import { runTurn } from '../lib/agents/turn/turn.ts';
import type { Job, SavedChange, Step } from '../lib/domain/job.ts';
import type { Message } from '../lib/domain/messages.ts';
import { FleetError } from '../lib/errors.ts';
import { Memo } from '../lib/memo.ts';
import { requireSameAccount } from '../lib/sandbox/pinned-environment.ts';
import { isWithin } from '../lib/steps/step-cache.ts';
import type { StepContext, WorkerContext } from '../lib/steps/worker-context.ts';
import { checkScope, type ScopeResult, type ScopeRules } from './scope.ts';

export type CheckedTurn = TurnResult & { scope?: ScopeResult };

export interface AgentActivities {
  /** Waits until a spawned node may take a turn. A node that already holds a slot keeps it. */
  acquireSlot(job: Job): Promise<void>;
  /**
   * A cached step: a second call joins the turn, or reads its result.
   * @param rules With these it also checks the scope of a finished turn's edits, which saves a round trip.
   */
  runAgentTurn(request: TurnRequest, rules?: ScopeRules): Promise<CheckedTurn>;
  /** Whether the model saw the message during this turn. A message is handed to a turn once, by its id. */
  steerAgent(step: Step, message: Message): Promise<boolean>;
  /** Ends what a job is running, and saves its edits. A second call finds nothing to end. */
  stopJob(job: Job): Promise<void>;
}

/** @param cap How many spawned nodes may run at once. */
export function agentActivities(worker: WorkerContext, cap: number): AgentActivities {
  const slots = new Semaphore(cap);
  const heldSlots = new Memo<() => void>();
  const steerings = new Map<string, Steering>();
  /** When each agent's usage limit resets. After a restart, one more refused call finds that out again. */
  const limits = new Map<string, number>();

  const slotFor = (job: Job): Promise<() => void> =>
    heldSlots.get(job.instanceId, async () => (await slots.acquire())[1]);
  const keyOf = (step: Step): string => worker.root.stepFile(step, 'json');
  function steeringOf(step: Step): Steering {
    const steering = steerings.get(keyOf(step)) ?? new Steering();
    steerings.set(keyOf(step), steering);
    return steering;
  }

  /** Gives a result to a turn that was cut short and that nobody will ask for again, which frees its workspace. */
  async function close(step: Step): Promise<SavedChange | undefined> {
    let saved: SavedChange | undefined;
    await worker.once<TurnResult>(step, (context) =>
      context.resources.pool.use(context, async (pooled) => {
        saved = await saveInterruptedEdits(context, pooled);
        return { end: { kind: 'stopped' }, usage: context.resources.ledger.spentBy(step), steered: [] };
      }),
    );
    return saved;
  }

  async function take(context: StepContext, request: TurnRequest): Promise<Omit<TurnResult, 'usage'>> {
    const { step, resources, config } = context;
    const configured = config.agents[request.agent];
    if (!configured) throw new FleetError(`fleet.yaml has no agent named ${request.agent}.`);
    const agent = { ...configured, model: request.model ?? configured.model };
    if (context.environment) requireSameAccount(context.environment, agent, context.userEnv());
    const account = JSON.stringify(agent);
    const resetsAt = limits.get(account) ?? 0;
    const barred: TurnOutcome | undefined = resetsAt > Date.now() ? { kind: 'limited', resetsAt } : overBudget(context);
    const unfinished = resources.pool.workspaces
      .flatMap((pooled) => resources.pool.unfinishedTurn(pooled) ?? [])
      .filter(({ folder }) => folder === step.folder);
    const begun = unfinished.some(({ name }) => name === step.name);
    if (barred && !begun) return { end: barred, session: request.session, steered: [] };

    const isNode = request.promptInput.kind === 'node';
    // No gate keeps a node's head or a merge with conflicts installable, and only this turn can repair it.
    const mayBeBroken = isNode || request.promptInput.kind === 'resolve';
    const own = await resources.dependencies.ensure(context, request.base);
    // Where setup is red on the user's own commit, only a task that runs without it can repair it.
    if (own.failure && request.base !== step.userCommit && !mayBeBroken)
      throw new FleetError(`A workspace could not be prepared: ${own.failure}`);
    const fallsBack = own.failure && request.base !== step.userCommit;
    const { installed } = fallsBack ? await resources.dependencies.ensure(context, step.userCommit) : own;

    let { edits } = request;
    for (const thrown of unfinished.filter(({ name }) => name !== step.name)) {
      // A workspace that cannot be saved stays as it is, and must not bar every later turn.
      const saved = await close(thrown).catch(() => undefined);
      // A node has no `fleet diff`, so its edits are kept by going on from them.
      if (isNode && saved?.base === request.base) edits = saved.commit;
    }
    const steering = steeringOf(step);
    const result = await resources.pool.use(context, (pooled) =>
      runTurn({ context, pooled, request: { ...request, edits }, agent, installed, steering }),
    );
    if (result.end.kind === 'limited') limits.set(account, result.end.resetsAt);
    return result;
  }

  async function takeOnce(request: TurnRequest): Promise<TurnResult> {
    const { step } = request;
    const release = request.promptInput.kind === 'node' && !worker.steps.saved(step) ? await slotFor(step) : undefined;
    try {
      return await worker.once(step, async (context) => ({
        ...(await take(context, request)),
        usage: context.resources.ledger.spentBy(step),
      }));
    } finally {
      steerings.get(keyOf(step))?.close();
      steerings.delete(keyOf(step));
      if (release) heldSlots.forget(step.instanceId);
      release?.();
    }
  }

  return {
    async acquireSlot(job) {
      const release = await slotFor(job);
      // A node that was stopped while it waited takes no turn, which is what would release the slot.
      if (worker.steps.isStopped(job)) release();
    },

    async runAgentTurn(request, rules) {
      const result = await takeOnce(request);
      if (!rules || result.end.kind !== 'finished' || !result.edits) return result;
      const change = { ...rules, base: request.base, commit: result.edits.commit };
      // A fault must not cost the turn. The workflow then checks the scope itself, and meets it there.
      const scope = await checkScope(await worker.jobContext(request.step), change).catch(() => undefined);
      return { ...result, scope };
    },

    async steerAgent(step, message) {
      const ended = worker.steps.saved<TurnResult>(step);
      return ended
        ? ended.steered.includes(message.id)
        : steeringOf(step).offer({ id: message.id, text: messageText(message) });
    },

    async stopJob(job) {
      await worker.steps.stop(job);
      const { pool } = await worker.resources(job);
      // Turns that a crash cut short, and that nobody will ask for again.
      const left = pool.workspaces
        .flatMap((pooled) => pool.unfinishedTurn(pooled) ?? [])
        .filter((step) => isWithin(step, job));
      for (const step of left) await close(step);
    },
  };
}
