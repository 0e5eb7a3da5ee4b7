// An agent finishes a merge of the base that conflicts or is red. What it adds to git's own merge is held to the rules
// of any task: permission, flags and the earlier tests.
import type { Merged } from '../../../activities/vcs.ts';
import { judgesFor } from '../../../lib/domain/attempt/agent-choice.ts';
import { withBody } from '../../../lib/domain/attempt/commit-message.ts';
import type { Flag } from '../../../lib/domain/attempt/flags.ts';
import type { Allowance, ChangeLimits, PermissionRequest } from '../../../lib/domain/attempt/permission.ts';
import type { FollowUp } from '../../../lib/domain/attempt/progress.ts';
import type { Incoming } from '../../../lib/domain/commands.ts';
import { goalContextOf, grantedBy } from '../../../lib/domain/epic/state.ts';
import { syncSaved } from '../../../lib/domain/epic/transitions.ts';
import type { Job } from '../../../lib/domain/job.ts';
import { markersLeft, type Red } from '../../../lib/domain/policy.ts';
import type { Claim } from '../../../lib/domain/prompt-input.ts';
import { activities } from '../../shared/activities.ts';
import type { Conversation } from '../../shared/conversation.ts';
import { checkEarlierTests, type Justification, justify, type TestVerdict } from '../../shared/justify.ts';
import type { BarrierContext } from './context.ts';
import { waveGate } from './wave-gate.ts';

export type Resolution =
  | { kind: 'green'; resolved: Merged; flags: Flag[] }
  | { kind: 'permission'; resolved: Merged; request: PermissionRequest }
  | { kind: 'failed'; reason: string };

interface Merge {
  incoming: Incoming;
  /** As git made it. */
  first: Merged;
  allowed?: Allowance;
}

export class MergeResolution {
  private readonly job: Job;
  private readonly conversation: Conversation;
  private readonly limits: ChangeLimits;

  constructor(
    private readonly epic: BarrierContext,
    private readonly merge: Merge,
    private readonly message: string,
  ) {
    const { policy } = epic.state;
    const { may_touch, max_files = policy.maxFiles } = grantedBy(epic.state);
    // A push to the pull request holds agents' work too, so its setup gets no more network than theirs.
    const userCommit = merge.incoming.isPush ? epic.state.base.commit : merge.incoming.base;
    this.job = { ...epic.newJob('sync'), userCommit };
    this.conversation = epic.conversation('worker', policy.worker, this.job);
    this.limits = { may_touch, maxFiles: max_files + merge.first.conflicts.length, allowed: merge.allowed };
  }

  /** @param resolved git's own merge, or one that an agent has worked on already. */
  async run(resolved: Merged): Promise<Resolution> {
    const { attempts, repairs } = this.epic.state.policy;
    if (resolved !== this.merge.first) this.conversation.thread.edits = resolved.revision;
    let warned = repairs === 0 || !!this.merge.allowed;
    for (let reds = 0; ;) {
      const relocked = await this.relock(resolved);
      resolved = relocked.merged;
      const { red, permission, flags } = await this.judge(resolved, relocked.red);
      let followUp: FollowUp | undefined;
      if (red) {
        if (reds++ === attempts) return { kind: 'failed', reason: red.reason };
        // The prompt names the conflicts that git left.
        if (resolved !== this.merge.first || resolved.conflicts.length === 0) followUp = { kind: 'red', ...red };
      } else if (permission) {
        if (warned) return { kind: 'permission', resolved, request: permission };
        warned = true;
        followUp = { kind: 'permission', reason: permission.reason };
      } else return { kind: 'green', resolved, flags: flags.map((flag) => ({ ...flag, task: null })) };

      const next = await this.takeTurn(followUp);
      if (typeof next === 'string') return { kind: 'failed', reason: next };
      resolved = next;
      // A takeover goes on from here.
      const { incoming, allowed } = this.merge;
      if (!allowed) this.epic.apply(syncSaved, { ...incoming, resolved: next.revision.commit });
    }
  }

  /** Writes the lockfiles again, once the manifests have no conflict left. */
  private async relock(merged: Merged): Promise<{ merged: Merged; red?: Red }> {
    const { first } = this.merge;
    const isStale = first.staleLockfiles.length + merged.staleLockfiles.length > 0;
    if (!isStale || merged.conflicts.length > 0) return { merged };
    const { thread } = this.conversation;
    const { red, fixed } = await activities('Write the lockfiles again').updateLockfiles({
      step: this.conversation.nextStep('relock'),
      commit: merged.revision.commit,
      since: first.revision.commit,
      message: this.message,
    });
    if (!fixed) return { merged, red };
    thread.edits = fixed;
    return { merged: await this.commit(fixed.tree) };
  }

  private commit(tree: string): Promise<Merged> {
    const message = withBody(this.message, this.conversation.thread.summary);
    return activities('Commit the resolved merge').commitResolution(this.job, this.merge.first, tree, message);
  }

  /** @returns The merge as the agent left it, or why there is none. */
  private async takeTurn(followUp: FollowUp | undefined): Promise<Merged | string> {
    const { epic, conversation, limits } = this;
    const { incoming, first } = this.merge;
    const sides = {
      ours: epic.state.head.commit,
      theirs: incoming.base,
      isPush: incoming.isPush,
      conflicts: first.conflicts,
    };
    const turn = await conversation.turn({
      promptInput: { kind: 'resolve', ...goalContextOf(epic.state), ...sides, limits },
      base: first.revision.commit,
      commitMessage: 'Resolve the merge\n',
      followUp,
    });
    if (turn.kind === 'failed' && !turn.exhausted) return turn.reason;
    if (turn.unstored) return turn.unstored;
    const marker = turn.kind === 'finished' ? turn.marker : undefined;
    if (marker?.kind === 'blocked' || marker?.kind === 'wrong_check') return `The agent is blocked: ${marker.why}`;
    return this.commit((conversation.thread.edits ?? first.revision).tree);
  }

  private async judge({ revision, conflicts }: Merged, unlocked: Red | undefined): Promise<TestVerdict> {
    if (unlocked) return { flags: [], red: unlocked };
    if (conflicts.length > 0) return { flags: [], red: markersLeft(conflicts) };
    const { epic, job, limits } = this;
    const { commit } = revision;
    const base = this.merge.first.revision.commit;
    const scope =
      commit === base ? undefined : await activities('Check the scope').checkScope(job, { limits, base, commit });
    if (scope?.permission) return { flags: [], permission: scope.permission };
    const red = await waveGate(epic, revision, 'sync', { userCommit: job.userCommit });
    if (red || !scope) return { flags: [], red };

    const request = { step: this.conversation.nextStep('earlier_tests'), commit, since: base };
    return checkEarlierTests(scope, {
      base,
      allowed: limits.allowed,
      run: async (tree) => (await activities('Run the earlier tests').runEarlierTests(request, tree)).red,
      justify: (claim) => this.justify(claim, commit),
    });
  }

  private justify(claim: Claim, commit: string): Promise<Justification | undefined> {
    const { epic } = this;
    const { policy } = epic.state;
    const author = this.conversation.thread.agent ?? policy.worker;
    const converse = (judge: string): Conversation =>
      epic.conversation('reviewer', judge, { ...epic.newJob('justify'), userCommit: this.job.userCommit }, { author });
    const task = { title: 'Merge another branch into this one, and keep what both sides meant' };
    return justify(
      judgesFor(policy, author),
      converse,
      { kind: 'justify', ...goalContextOf(epic.state), task, claim },
      commit,
    );
  }
}
