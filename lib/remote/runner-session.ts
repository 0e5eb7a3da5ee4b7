// One attempt on a runner, from downloading its inputs to its last report.
import { mkdirSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { Mutex } from 'async-mutex';
import { LESSONS_FILE } from '../config/names.ts';
import type { BlobId } from '../domain/ids.ts';
import type { SavedChange } from '../domain/job.ts';
import { FleetError } from '../errors.ts';
import type { EpicResources, WorkerContext } from '../steps/worker-context.ts';
import { readJson } from '../system/json-file.ts';
import { hasRepository } from '../workspace/tree/origin.ts';
import type { Assignment, AssignmentInputs, RunnerReport } from './assignment.ts';
import { Exchange } from './exchange.ts';

const PROMPT = '.prompt.md';

export class RunnerSession {
  /** The newest report, and the newest that the remote has. */
  private packed: string;
  private pushed: string;
  private readonly sentBytes = new Map<string, number>();
  private sentSpend = '{}';
  private sentCommit?: string;
  /** Commits that must be sent although `change.json` does not name them. */
  private readonly unnamed = new Set<string>();
  private readonly reporting = new Mutex();

  private constructor(
    private readonly worker: WorkerContext,
    private readonly resources: EpicResources,
    private readonly exchange: Exchange,
    private readonly assignment: Assignment,
  ) {
    this.packed = this.pushed = assignment.inputs;
  }

  static async start(
    worker: WorkerContext,
    assignment: Assignment,
    runner: { name: string; remote: string },
  ): Promise<RunnerSession> {
    const { root } = worker;
    const { id, job, inputs } = assignment;
    const resources = await worker.resources(job);
    const exchange = new Exchange(resources.repository, runner.remote, root.identity, job.instanceId);
    await exchange.fetch(`${id}/${inputs}`);
    const contents = await exchange.unpack<AssignmentInputs>(id, inputs);
    for (const { blobs, workspaces, lessons, submodules, userState } of contents) {
      requireSubmodules(resources.checkout.path, submodules);
      for (const blob of blobs) await root.blobs.put(blob);
      for (const commit of workspaces) await resources.repository.addRef(commit);
      await resources.repository.importUserState(userState);
      writeLessons(resources.checkout.path, lessons);
    }
    resources.ledger.raiseTotal(assignment.spent);

    // Of an earlier assignment only the agent's session is kept. The supervisor has the rest, and perhaps newer results.
    mkdirSync(root.job(job), { recursive: true });
    const session = new RunnerSession(worker, resources, exchange, assignment);
    for (const name of session.files()) rmSync(root.job(job, name));
    writeFileSync(root.job(job, `runner-${id.slice(-8)}.log`), `It runs on ${runner.name}.\n`);
    return session;
  }

  /** Downloads a blob that the supervisor sent after the attempt had started. */
  async receive(blob: BlobId): Promise<void> {
    const name = `${this.assignment.id}/${blob}`;
    await this.exchange.fetch(name);
    for (const text of await this.exchange.unpack<string>(this.assignment.id, (await this.exchange.tip(name)) ?? ''))
      await this.worker.root.blobs.put(text);
  }

  /** Returns once the remote has every commit that a step has made, so that none is named in history and then lost. */
  async saveCommits(edits: string | undefined): Promise<void> {
    // A turn that changed nothing makes a commit that `change.json` does not name.
    if (edits && edits !== this.change()?.commit) this.unnamed.add(edits);
    if (this.unnamed.size > 0 || this.change()?.commit !== this.sentCommit || this.pushed !== this.packed)
      await this.report();
  }

  report(): Promise<void> {
    return this.reporting.runExclusive(async () => {
      const report = this.unreported();
      const { files, change } = report;
      const spend = JSON.stringify(report.spend);
      const commits = [...(change ? [change.commit] : []), ...this.unnamed];
      if (files.length + commits.length > 0 || spend !== this.sentSpend) {
        this.packed = await this.exchange.pack(this.assignment.id, report, [this.packed, ...commits]);
        for (const commit of commits) this.unnamed.delete(commit);
        for (const { name, offset, text } of files) this.sentBytes.set(name, offset + Buffer.byteLength(text));
        this.sentSpend = spend;
        this.sentCommit = change?.commit ?? this.sentCommit;
      }
      if (this.pushed === this.packed) return;
      await this.exchange.push(this.packed, `${this.assignment.id}/report`);
      this.pushed = this.packed;
    });
  }

  private unreported(): RunnerReport {
    const { root } = this.worker;
    const { job } = this.assignment;
    const names = this.files();
    const files = names
      .filter((name) => name.endsWith('.log') || name.endsWith(PROMPT))
      .map((name) => ({ name, offset: this.sentBytes.get(name) ?? 0, stats: statSync(root.job(job, name)) }))
      .filter(({ offset, stats }) => stats.size > offset)
      .sort((a, b) => a.stats.mtimeMs - b.stats.mtimeMs)
      .map(({ name, offset }) => ({ name, offset, text: readFileSync(root.job(job, name)).toString('utf8', offset) }));
    const turns = names.filter((name) => name.endsWith(PROMPT)).map((name) => name.slice(0, -PROMPT.length));
    const spend = Object.fromEntries(turns.map((name) => [name, this.resources.ledger.spentBy({ ...job, name })]));
    const change = this.change();
    return { files, spend, change: change?.commit === this.sentCommit ? undefined : change };
  }

  private change(): SavedChange | undefined {
    return readJson<SavedChange>(this.worker.root.job(this.assignment.job, 'change.json'));
  }

  /** Not the folders, which are the agent's own and may hold its login. */
  private files(): string[] {
    const entries = readdirSync(this.worker.root.job(this.assignment.job), { withFileTypes: true });
    return entries.filter((entry) => entry.isFile()).map(({ name }) => name);
  }
}

/** Without one, its folder would be empty, and the gates would blame the task. */
function requireSubmodules(checkout: string, submodules: string[]): void {
  const missing = submodules.find((path) => !hasRepository(join(checkout, path)));
  if (missing)
    throw new FleetError(`it lacks the submodule ${missing}. Clone the project, with its submodules, as ${checkout}`);
}

/** Lessons count from the moment that a person accepts them, which is before any commit has them. */
function writeLessons(checkout: string, lessons: string | undefined): void {
  const file = join(checkout, LESSONS_FILE);
  mkdirSync(dirname(file), { recursive: true });
  if (lessons === undefined) rmSync(file, { force: true });
  else writeFileSync(file, lessons);
}
