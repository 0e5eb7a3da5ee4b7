import { lstatSync, mkdirSync, readdirSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { sha256 } from '../../lib/host/blobs.ts';
import { pathInside } from '../../lib/host/inside.ts';
import { readJson, writeJson } from '../../lib/host/json-file.ts';
import { removeTree } from '../../lib/host/remove-tree.ts';
import { registrySettings } from '../../lib/host/sandbox/registries.ts';
import type { Bench } from '../host/bench.ts';
import type { Work } from '../host/host.ts';
import { Memo } from '../../lib/core/memo.ts';
import { runShell, type ShellResult } from './shell.ts';

/** What one run of `setup` left behind. Nothing writes to it afterwards. */
export interface Installed {
  key: string;
  home: string;
  outputs: { path: string; source: string; isFolder: boolean }[];
}

/** Neither field is set where the config has no `setup`. */
export interface Installation {
  installed?: Installed;
  failure?: string;
}

/** How many installations are kept that no workspace is using. */
const SPARE = 2;

/** Runs `setup` once for each set of manifests and lockfiles, and keeps what it installed for offline gates. */
export class Dependencies {
  private readonly runs = new Memo<Installation>();
  private recent: string[] = [];

  constructor(private readonly folder: string) {}

  async ensure(work: Work, commit: string): Promise<Installation> {
    if (!work.config.setup) return {};
    const [key, userKey] = await Promise.all([this.keyOf(work, commit), this.keyOf(work, work.step.userCommit)]);
    this.recent = [key, ...this.recent.filter((other) => other !== key)].slice(
      0,
      SPARE + work.config.waves.concurrency,
    );
    const own = await this.install(work, work.step.userCommit, userKey);
    if (commit === work.step.userCommit || (key === userKey && !own.failure)) return own;
    const result = await this.install(work, commit, key);
    await this.prune([userKey, ...work.site.pool.benches.flatMap(({ installed }) => installed?.key ?? [])]);
    return result;
  }

  /** Runs a package manager in the bench. On an agent's commit it reaches only what it reached on the user's own. */
  async runWithRegistries(
    work: Work,
    bench: Bench,
    command: { name: string; script: string; home?: string; open?: boolean },
  ): Promise<ShellResult> {
    const registries = await registrySettings(work.host.userEnv);
    const furniture = await bench.furnish(work, undefined, 'setup');
    const home = command.home ?? (furniture.home as string);
    const files = Object.entries(registries.files);
    for (const [path, text] of files) {
      mkdirSync(dirname(join(home, path)), { recursive: true });
      writeFileSync(join(home, path), text);
    }
    const hostsFile = join(this.folder, 'hosts.json');
    const known = readJson<string[]>(hostsFile) ?? [];
    const network = { open: command.open, hosts: [...known, ...registries.hosts] };
    const result = await runShell(work, {
      ...command,
      furniture: { ...furniture, home },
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

  private async keyOf({ site, config }: Work, commit: string): Promise<string> {
    return sha256(JSON.stringify([config.setup, await site.manifests.at(commit)])).slice(0, 16);
  }

  private async install(work: Work, commit: string, key: string): Promise<Installation> {
    const installed = readJson<Installed>(join(this.folder, key, 'installed.json'));
    if (installed) return { installed };
    try {
      return await this.runs.get(key, () =>
        work.site.pool.use({ ...work, step: { ...work.step, folder: `${work.step.folder}/setup` } }, (bench) =>
          this.runSetup(work, bench, commit, key),
        ),
      );
    } finally {
      this.runs.forget(key);
    }
  }

  private async runSetup(work: Work, bench: Bench, commit: string, key: string): Promise<Installation> {
    const folder = join(this.folder, key);
    const home = join(folder, 'home');
    await removeTree(folder);
    mkdirSync(home, { recursive: true });
    await bench.checkout(commit);
    bench.workspace.at = undefined;
    const open = commit === work.step.userCommit;
    const { failure } = await this.runWithRegistries(work, bench, {
      name: 'setup',
      script: work.config.setup ?? '',
      home,
      open,
    });
    if (failure) return { failure };

    await bench.unfurnish();
    const outputs = (await bench.workspace.untracked()).map((listed, index) => {
      const [path, source] = [listed.replace(/\/$/, ''), join(folder, String(index))];
      renameSync(join(bench.workspace.path, path), source);
      return { path, source, isFolder: lstatSync(source).isDirectory() };
    });
    const installed = { key, home, outputs };
    await writeJson(join(folder, 'installed.json'), installed);
    return { installed };
  }

  private async prune(inUse: string[]): Promise<void> {
    for (const name of readdirSync(this.folder)) {
      if (name.startsWith('hosts.json') || inUse.includes(name) || this.recent.includes(name)) continue;
      rmSync(join(this.folder, name, 'installed.json'), { force: true });
      await removeTree(join(this.folder, name));
    }
  }
}
