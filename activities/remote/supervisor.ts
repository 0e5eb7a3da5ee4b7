// The supervisor's half of a remote attempt: it uploads the inputs, and stores what the runner reports as if it had run here.
import { constants, existsSync, mkdirSync, rmSync } from 'node:fs';
import { open } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { Context } from '@temporalio/activity';
import { Mutex } from 'async-mutex';
import { lessonsIn } from '../../lib/agents/prompts/render.ts';
import type { BlobId } from '../../lib/domain/ids.ts';
import type { Job } from '../../lib/domain/job.ts';
import { addUsage, NO_USAGE, type Usage } from '../../lib/domain/usage.ts';
import { FleetError } from '../../lib/errors.ts';
import { Memo } from '../../lib/memo.ts';
import {
  type Assignment,
  type AssignmentInputs,
  REPORT_MS,
  type RequiredInputs,
  type RunnerReport,
} from '../../lib/remote/assignment.ts';
import { Exchange } from '../../lib/remote/exchange.ts';
import { sha256 } from '../../lib/root/blobs.ts';
import type { WorkerContext } from '../../lib/steps/worker-context.ts';
import { BUILD_ID } from '../../lib/system/build-id.ts';
import { readJson, writeJson } from '../../lib/system/json-file.ts';
import type { Checkout } from '../../lib/vcs/checkout.ts';
import { hasRepository } from '../../lib/workspace/tree/origin.ts';

export type RemoteActivities = RemoteAttempts['activities'];

type RemoteAttempt = Pick<Assignment, 'id' | 'workflow' | 'job'>;

/** How far a runner's reports have been stored. After a restart they are stored again from the first. */
interface StoredReports {
  upTo: string;
  spend: RunnerReport['spend'];
}

/** The attempts of this root that are on runners. */
export class RemoteAttempts {
  private readonly bases = new Memo<void>();
  private readonly fetches = new Map<string, { lock: Mutex; at: number }>();
  private readonly stored = new Map<string, StoredReports>();
  private readonly storing = new Mutex();

  constructor(private readonly worker: WorkerContext) {}

  readonly activities = {
    /** Puts what an attempt needs on the git remote. A second call makes a second bundle, and only one is used. */
    uploadInputs: async ({ id, workflow, job }: RemoteAttempt, needs: RequiredInputs): Promise<Assignment> => {
      const { blobs, workspaces, shown } = needs;
      const exchange = await this.exchange(job);
      const { repository, checkout, ledger } = await this.worker.resources(job);
      // An attempt that the remote's outage cut short has left its commit there.
      for (const commit of workspaces) if (!(await repository.git.commitOf(commit))) await this.fetch(job, Date.now());
      // While this ref is there, no later push has to carry the project's history.
      await this.bases.get(`${job.instanceId} ${job.settings} ${job.userCommit}`, () =>
        exchange.push(job.userCommit, `base-${job.userCommit}`),
      );
      const content: AssignmentInputs = {
        blobs: [job.settings, ...blobs].map((blob) => this.worker.root.blobs.get(blob)),
        workspaces: [...new Set([job.userCommit, ...workspaces])],
        lessons: lessonsIn(checkout.path),
        submodules: await submodulesIn(checkout),
        userState: await repository.exportUserState(job.userCommit),
      };
      const inputs = await exchange.pack(id, content, [...content.workspaces, ...shown]);
      await exchange.push(inputs, `${id}/${inputs}`);
      const assignment = { id, workflow, job, inputs, spent: ledger.total, build: BUILD_ID };
      await writeJson(this.fileOf(workflow), assignment);
      return assignment;
    },

    /** Stores a runner's reports as they come. Returns the epic's spend once that is over budget, and null if interrupted. */
    followReports: async (assignment: Assignment): Promise<Usage | null> => {
      const { ledger } = await this.worker.resources(assignment.job);
      const { limits } = this.worker.settings(assignment.job).config;
      const { cancellationSignal: signal, log } = Context.current();
      while (!ledger.overBudget(limits, assignment.job)) {
        await sleep(REPORT_MS, undefined, { signal }).catch(() => undefined);
        if (signal.aborted) {
          this.stored.delete(assignment.id);
          return null;
        }
        // Its results have been downloaded, and what its runner says from now on does not count.
        if (!existsSync(this.fileOf(assignment.workflow))) continue;
        await this.storeReports(assignment, Date.now() - REPORT_MS).catch(
          (error: unknown) => void log.warn("A runner's reports could not be read, and will be tried again", { error }),
        );
      }
      return ledger.total;
    },

    /** Gets a commit that the runner has made, for a reviewer on the supervisor's machine. A second call finds it here. */
    downloadCommit: async ({ job }: Assignment, commit: string): Promise<void> => {
      await this.fetch(job, Date.now());
      await (await this.worker.resources(job)).repository.addRef(commit);
    },

    /** Stores the last reports, and makes `commit` ready for the barrier. Storing a report twice changes nothing. */
    downloadResults: async (assignment: Assignment, commit: string | undefined): Promise<Usage> => {
      const spend = await this.storeReports(assignment, Date.now());
      if (commit) await (await this.worker.resources(assignment.job)).repository.addRef(commit);
      this.stored.delete(assignment.id);
      rmSync(this.fileOf(assignment.workflow), { force: true });
      // Nothing waits for this: a bundle that is left only takes up room.
      (await this.exchange(assignment.job)).discard(assignment.id).catch(() => undefined);
      return spend;
    },
  };

  /** Sends a payload that is too large for history after the workflow's attempt, if that is on a runner. */
  async forward(workflow: string, blob: BlobId): Promise<void> {
    const assignment = readJson<Assignment>(this.fileOf(workflow));
    if (!assignment) return;
    const exchange = await this.exchange(assignment.job);
    const bundle = await exchange.pack(assignment.id, this.worker.root.blobs.get(blob));
    await exchange.push(bundle, `${assignment.id}/${blob}`);
  }

  /** @returns What the assignment has spent. */
  private async storeReports(assignment: Assignment, fetchedSince: number): Promise<Usage> {
    await this.fetch(assignment.job, fetchedSince);
    const exchange = await this.exchange(assignment.job);
    return this.storing.runExclusive(async () => {
      const stored = this.stored.get(assignment.id) ?? { upTo: assignment.inputs, spend: {} };
      const tip = (await exchange.tip(`${assignment.id}/report`)) ?? stored.upTo;
      for (const report of await exchange.unpack<RunnerReport>(assignment.id, tip, stored.upTo)) {
        await this.apply(assignment.job, report);
        Object.assign(stored.spend, report.spend);
      }
      this.stored.set(assignment.id, { ...stored, upTo: tip });
      return Object.values(stored.spend).reduce(addUsage, NO_USAGE);
    });
  }

  private async apply(job: Job, { files, spend, change }: RunnerReport): Promise<void> {
    const { root } = this.worker;
    const { ledger } = await this.worker.resources(job);
    mkdirSync(root.job(job), { recursive: true });
    for (const { name, offset, text } of files) {
      const file = await open(root.job(job, name), constants.O_WRONLY | constants.O_CREAT, 0o600);
      await file.write(text, offset).finally(() => file.close());
    }
    for (const [name, usage] of Object.entries(spend)) ledger.catchUp({ ...job, name }, usage);
    if (change) await writeJson(root.job(job, 'change.json'), change);
  }

  /** One fetch gets the reports of all of an epic's attempts, so its cost does not grow with the number of runners. */
  private async fetch(job: Job, since: number): Promise<void> {
    const key = `${job.instanceId} ${job.settings}`;
    const last = this.fetches.get(key) ?? { lock: new Mutex(), at: 0 };
    this.fetches.set(key, last);
    await last.lock.runExclusive(async () => {
      if (last.at > since) return;
      const at = Date.now();
      await (await this.exchange(job)).fetch('*/report');
      last.at = at;
    });
  }

  private async exchange(job: Job): Promise<Exchange> {
    const { runners } = this.worker.settings(job).config;
    if (!runners) throw new FleetError('fleet.yaml has no runners.remote.');
    const { repository } = await this.worker.resources(job);
    return new Exchange(repository, runners.remote, this.worker.root.identity, job.instanceId);
  }

  /** Holds a workflow's assignment for as long as its attempt is on a runner. */
  fileOf(workflow: string): string {
    return this.worker.root.file('away', `${sha256(workflow)}.json`);
  }
}

async function submodulesIn({ git, path }: Checkout): Promise<string[]> {
  const file = join(path, '.gitmodules');
  const listed = existsSync(file) && (await git.maybe('config', '-z', '--file', file, '--get-regexp', '\\.path$'));
  const paths = (listed || '').split('\0').flatMap((entry) => entry.split('\n')[1] ?? []);
  return paths.filter((submodule) => hasRepository(join(path, submodule)));
}
