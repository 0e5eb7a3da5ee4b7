import { randomUUID } from 'node:crypto';
import { existsSync, lstatSync, mkdirSync, readdirSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { type CommandContext, runShell, type ShellResult } from '../../gates/run-command.ts';
import { Memo } from '../../memo.ts';
import { sha256 } from '../../root/blobs.ts';
import { copyFolder } from '../../sandbox/copy-layer.ts';
import { registrySettings } from '../../sandbox/registries/settings.ts';
import { readJson, writeJson } from '../../system/json-file.ts';
import { removeTree } from '../../system/remove-tree.ts';
import { pathInside } from '../../system/safe-path.ts';
import type { Git } from '../../vcs/git.ts';
import { treeChanges } from '../../vcs/objects.ts';
import type { WorkspacePool } from '../pool.ts';
import type { PooledWorkspace, SetupOutput } from '../pooled-workspace.ts';
import { isDependencyFolder } from './manifest-files.ts';
import type { Manifests } from './manifests.ts';
import { findCopies, trackReads } from './read-tracking.ts';
import { affectsSetup, type SetupInputs, setupInputs } from './setup-inputs.ts';

/** The output of one run of `setup`, with what it depends on. */
export interface Installed extends SetupOutput {
  /** A hash of the command, the manifests and lockfiles. */
  key: string;
  /** The commit that it ran on, and what else of that commit it depends on. */
  commit: string;
  inputs: SetupInputs;
}

/** Neither field is set where the config has no `setup`. */
export interface SetupResult {
  installed?: Installed;
  failure?: string;
}

export const HOSTS_FILE = 'hosts.json';
const RECORD = 'record.json';

/** How many installations are kept that no workspace is using. */
const SPARE = 2;

/** In a home folder. Their entries are named by content or by version, so a later run can safely start with them. */
const DOWNLOADS = [
  '.npm/_cacache',
  '.local/share/pnpm/store',
  '.cache/pip/http-v2',
  '.cargo/registry',
  'go/pkg/mod',
  '.m2/repository',
  '.gradle/caches/modules-2',
  '.gradle/wrapper',
  '.nuget/packages',
];

/** Runs `setup` once for each state of its inputs, and keeps what it installed for offline gates. */
export class Dependencies {
  private readonly kept: Set<Installed>;
  private readonly running = new Set<InstallationName & { result: Promise<SetupResult> }>();
  private readonly stale = new Memo<boolean>(1000);
  private recent: string[] = [];

  constructor(
    private readonly folder: string,
    private readonly pool: WorkspacePool,
    private readonly manifests: Manifests,
    private readonly git: Git,
  ) {
    mkdirSync(folder, { recursive: true });
    this.kept = new Set(this.folders().flatMap((id) => readJson<Installed>(join(folder, id, RECORD)) ?? []));
  }

  async ensure(context: CommandContext, commit: string): Promise<SetupResult> {
    if (!context.config.setup) return {};
    const own = await this.install(context, context.step.userCommit);
    if (commit === context.step.userCommit) return own;
    const result = await this.install(context, commit, own.installed);
    await this.prune([own.installed, result.installed, ...this.pool.workspaces.map(({ installed }) => installed)]);
    return result;
  }

  /** The hosts that `setup` may reach are learned by running it on the user's own commit. */
  async learnHosts(context: CommandContext): Promise<void> {
    if (!existsSync(join(this.folder, HOSTS_FILE))) await this.ensure(context, context.step.userCommit);
  }

  /** What has been installed already for a commit, if anything. It runs nothing. */
  async find(context: CommandContext, commit: string): Promise<Installed | undefined> {
    if (!context.config.setup) return undefined;
    const key = await this.keyOf(context, commit);
    // Installations come and go while this waits for git, and a loop over a set sees both.
    for (const installed of this.kept) {
      if (installed.key !== key || (await this.isStale(installed, commit))) continue;
      if (this.kept.has(installed)) return this.touch(context, installed);
    }
    return undefined;
  }

  /**
   * Runs a package manager in a workspace. On an agent's commit it reaches only the project's registries, and what
   * it reached on the user's own commit.
   */
  async runWithRegistries(
    context: CommandContext,
    pooled: PooledWorkspace,
    command: { name: string; script: string; home?: string; open?: boolean },
  ): Promise<ShellResult> {
    const registries = await registrySettings(context.userEnv());
    const mounts = await pooled.prepareMounts(context, undefined, 'setup');
    const home = command.home ?? (mounts.home as string);
    const files = Object.entries(registries.files);
    for (const [path, text] of files) {
      mkdirSync(dirname(join(home, path)), { recursive: true });
      writeFileSync(join(home, path), text);
    }
    const hostsFile = join(this.folder, HOSTS_FILE);
    const known = readJson<string[]>(hostsFile) ?? [];
    const commands = [context.config.setup, context.config.relock].join('\n');
    const declared = await this.manifests.registries(context.step.userCommit, commands);
    const network = { open: command.open, installs: true, hosts: [...known, ...registries.hosts, ...declared] };
    const result = await runShell(context, {
      ...command,
      mounts: { ...mounts, home },
      network,
      env: registries.env,
      secrets: registries.secrets,
    });
    if (command.open) await writeJson(hostsFile, [...new Set([...known, ...result.reached])]);
    // Gates and agents will see this home.
    for (const [path, text] of files) {
      const file = pathInside(home, path);
      if (file && registries.secrets.some((secret) => text.includes(secret)))
        rmSync(file, { force: true, recursive: true });
    }
    return result;
  }

  private async keyOf({ config, environment }: CommandContext, commit: string): Promise<string> {
    const { image, copy, env } = config.sandbox;
    return sha256(JSON.stringify([config.setup, image, copy, env, environment, await this.manifests.at(commit)]));
  }

  /** @param seed An installation whose downloads a new one starts with. */
  private async install(context: CommandContext, commit: string, seed?: Installed): Promise<SetupResult> {
    const key = await this.keyOf(context, commit);
    for (;;) {
      const installed = await this.find(context, commit);
      if (installed) return { installed };
      // The first run on these manifests mostly serves every commit that has them, so it is worth waiting for.
      const isFirst = [...this.kept].every((other) => other.key !== key);
      const run = [...this.running].find((other) => other.key === key && (other.commit === commit || isFirst));
      if (!run) return this.start(context, { id: randomUUID().slice(0, 13), key, commit }, seed);
      if (run.commit === commit) return run.result;
      await Promise.allSettled([run.result]);
    }
  }

  private async isStale({ id, commit, inputs }: Installed, other: string): Promise<boolean> {
    if (inputs === 'none' || commit === other) return false;
    return this.stale.get(`${id} ${other}`, async () =>
      affectsSetup(inputs, await treeChanges(this.git, commit, other)),
    );
  }

  private touch({ config }: CommandContext, installed: Installed): Installed {
    const others = this.recent.filter((id) => id !== installed.id);
    this.recent = [installed.id, ...others].slice(0, SPARE + config.waves.concurrency);
    return installed;
  }

  private start(context: CommandContext, name: InstallationName, seed?: Installed): Promise<SetupResult> {
    const step = { ...context.step, folder: `${context.step.folder}/setup` };
    const result = this.pool
      .use({ ...context, step }, (pooled) => this.runSetup(context, pooled, name, seed))
      .finally(() => this.running.delete(run));
    const run = { ...name, result };
    this.running.add(run);
    return result;
  }

  private async runSetup(
    context: CommandContext,
    pooled: PooledWorkspace,
    name: InstallationName,
    seed?: Installed,
  ): Promise<SetupResult> {
    const folder = join(this.folder, name.id);
    const home = join(folder, 'home');
    mkdirSync(home, { recursive: true });
    await pooled.checkout(name.commit);
    pooled.workspace.at = undefined;
    if (seed) await copyDownloads(seed.home, home);
    await pooled.workspace.assumeUnchanged();
    const collectReads = await trackReads(pooled.workspace.path);
    const { failure } = await this.runWithRegistries(context, pooled, {
      name: 'setup',
      script: context.config.setup ?? '',
      home,
      open: name.commit === context.step.userCommit,
    });
    if (failure) return removeTree(folder).then(() => ({ failure }));

    const reads = collectReads();
    await pooled.removeMounts();
    const outputs = (await pooled.workspace.untracked()).map((listed, index) => {
      const [path, source] = [listed.replace(/\/$/, ''), join(folder, String(index))];
      renameSync(join(pooled.workspace.path, path), source);
      return { path, source, isFolder: lstatSync(source).isDirectory() };
    });
    const built = outputs.flatMap(({ path, source }) => (isDependencyFolder(path) ? [] : source));
    reads?.files.push(...(await findCopies(pooled.workspace.path, built)));
    const inputs = setupInputs(reads, { outputs: outputs.map(({ path }) => path), home });
    const madeIn = context.sandbox.inside({ workspace: pooled.workspace.path, home });
    const installed = { ...name, inputs, home, madeIn, outputs };
    await writeJson(join(folder, RECORD), installed);
    this.kept.add(installed);
    return { installed: this.touch(context, installed) };
  }

  private folders(): string[] {
    return readdirSync(this.folder).filter((name) => !name.startsWith('hosts.json'));
  }

  private async prune(inUse: (SetupOutput | undefined)[]): Promise<void> {
    const wanted = new Set([...this.recent, ...[...inUse, ...this.running].map((each) => each?.id)]);
    const unwanted = this.folders().filter((id) => !wanted.has(id));
    for (const installed of this.kept) if (!wanted.has(installed.id)) this.kept.delete(installed);
    for (const id of unwanted) rmSync(join(this.folder, id, RECORD), { force: true });
    for (const id of unwanted) await removeTree(join(this.folder, id));
  }
}

type InstallationName = Pick<Installed, 'id' | 'key' | 'commit'>;

async function copyDownloads(from: string, to: string): Promise<void> {
  for (const path of DOWNLOADS) {
    const source = pathInside(from, path);
    if (source && lstatSync(source, { throwIfNoEntry: false })?.isDirectory()) await copyFolder(source, join(to, path));
  }
}
