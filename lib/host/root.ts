import { randomBytes } from 'node:crypto';
import {
  chmodSync,
  existsSync,
  linkSync,
  mkdirSync,
  readFileSync,
  realpathSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { homedir } from 'node:os';
import { basename, dirname, join, resolve } from 'node:path';
import { codeOf, FleetError } from '../core/errors.ts';
import type { Job, Step } from '../core/job.ts';
import { Blobs, sha256 } from './blobs.ts';
import { readJson } from './json-file.ts';

export interface RootIdentity {
  /** Keeps this root's names apart from others' on a shared Temporal server. */
  id: string;
  /** Signs everything that this root sends to Temporal. */
  key: string;
}

/** The folder that holds one fleet's state. Nothing is created until `identity` is first read. */
export class Root {
  readonly blobs: Blobs;

  /** @param known A runner's is given to it, and is kept in memory alone. */
  constructor(
    readonly path: string,
    private known?: RootIdentity,
  ) {
    this.blobs = new Blobs(this.file('blobs'));
  }

  file(...parts: string[]): string {
    return join(this.path, ...parts);
  }

  project(project: string, ...parts: string[]): string {
    return this.file('projects', project, ...parts);
  }

  job({ project, folder }: Pick<Job, 'project' | 'folder'>, ...parts: string[]): string {
    return this.project(project, 'jobs', folder, ...parts);
  }

  stepFile(step: Step, extension: 'json' | 'log' | 'prompt.md'): string {
    return this.job(step, `${step.name}.${extension}`);
  }

  get journal(): string {
    return this.file('fleet.sqlite');
  }

  get identity(): RootIdentity {
    return (this.known ??= readJson<RootIdentity>(this.file('root.json')) ?? this.create());
  }

  /** Of several processes that create a root at once, the first to link its draft wins. */
  private create(): RootIdentity {
    mkdirSync(this.path, { recursive: true, mode: 0o700 });
    chmodSync(this.path, 0o700);
    const draft = this.file(`root.json.${process.pid}`);
    const identity = { id: randomBytes(3).toString('hex'), key: randomBytes(32).toString('hex') };
    writeFileSync(draft, JSON.stringify(identity), { mode: 0o600, flush: true });
    try {
      linkSync(draft, this.file('root.json'));
    } catch (error) {
      if (codeOf(error) !== 'EEXIST') throw error;
    }
    rmSync(draft);
    return this.identity;
  }
}

/** `--root`, else `$FLEET_ROOT`, else a folder for this repository under the user's state directory. */
export function findRoot(flag: string | undefined): Root {
  const given = flag ?? process.env.FLEET_ROOT;
  if (given) return new Root(resolve(given));
  const repository = mainCheckout(findCheckout());
  return new Root(defaultRootPath(`${basename(repository)}-${sha256(repository).slice(0, 8)}`));
}

export function defaultRootPath(name: string): string {
  return join(process.env.XDG_STATE_HOME || join(homedir(), '.local', 'state'), 'fleet', name);
}

/** The top of the checkout that holds the current folder. It starts no process, because `fleet status` must be quick. */
export function findCheckout(): string {
  for (let folder = process.cwd(); ; folder = dirname(folder)) {
    if (['.git', '.jj'].some((name) => existsSync(join(folder, name)))) return folder;
    if (folder === dirname(folder))
      throw new FleetError(
        `${process.cwd()} is not in a git or jj repository.`,
        'Change to your project, or start one: git init',
      );
  }
}

/** Linked worktrees share their branches, so they share a root. */
function mainCheckout(checkout: string): string {
  const pointer = join(checkout, '.git');
  if (!statSync(pointer, { throwIfNoEntry: false })?.isFile()) return checkout;
  const gitDir = resolve(
    checkout,
    readFileSync(pointer, 'utf8')
      .replace(/^gitdir: /, '')
      .trim(),
  );
  return basename(dirname(gitDir)) === 'worktrees' ? realpathSync(resolve(gitDir, '../../..')) : checkout;
}
