import { randomBytes } from 'node:crypto';
import { chmodSync, existsSync, linkSync, mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { basename, dirname, join, resolve } from 'node:path';
import type { BlobId } from '../domain/ids.ts';
import type { Job, Step } from '../domain/job.ts';
import type { Settings } from '../domain/policy.ts';
import { codeOf, FleetError } from '../errors.ts';
import { readJson } from '../system/json-file.ts';
import { Blobs, sha256 } from './blobs.ts';
import { mainCheckout, nameKeptIn, RepositoryRegistry } from './repository-registry.ts';

export interface RootIdentity {
  /** Keeps this root's names apart from others' on a shared Temporal server. */
  id: string;
  /** Signs everything that this root sends to Temporal. */
  key: string;
}

/** The folder that holds one fleet's state. Nothing is created until `identity` is first read. */
export class Root {
  readonly blobs: Blobs;
  readonly repositories: RepositoryRegistry;

  /** @param known A runner is given its identity, and keeps it only in memory. */
  constructor(
    readonly path: string,
    private known?: RootIdentity,
  ) {
    this.blobs = new Blobs(this.file('blobs'));
    this.repositories = new RepositoryRegistry(this.file('repositories'));
  }

  file(...parts: string[]): string {
    return join(this.path, ...parts);
  }

  instance(instanceId: string, ...parts: string[]): string {
    return this.file('projects', instanceId, ...parts);
  }

  job({ instanceId, folder }: Pick<Job, 'instanceId' | 'folder'>, ...parts: string[]): string {
    return this.instance(instanceId, 'jobs', folder, ...parts);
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

  /** Freezes settings for an epic or a node, with the name by which its repository is found if that moves. */
  async storeSettings(settings: Settings): Promise<BlobId> {
    void this.identity;
    const repository = repositoryName(settings.checkout, this);
    this.repositories.record(repository, settings.checkout);
    return this.blobs.put(JSON.stringify({ ...settings, repository }));
  }

  /** Frozen settings, with the checkout where it is now. */
  settings(id: BlobId): Settings {
    const { repository, ...settings } = this.blobs.json<Settings & { repository?: string }>(id);
    return { ...settings, checkout: this.locate(settings.checkout, repository) };
  }

  /** @param repository Where it is not known: a default root is named for its one repository. */
  locate(checkout: string, repository = basename(this.path)): string {
    return this.repositories.locate(repository, checkout);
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

/**
 * `--root`, else `$FLEET_ROOT`, else a folder for this repository under the user's state directory. A root that is in
 * use learns where the repository is now, so that its epics follow a folder that was moved.
 */
export function findRoot(flag: string | undefined): Root {
  const given = flag ?? process.env.FLEET_ROOT;
  if (!given) {
    const checkout = findCheckout();
    const name = repositoryName(checkout);
    const root = new Root(defaultRootPath(name));
    if (existsSync(root.file('root.json'))) root.repositories.record(name, checkout);
    return root;
  }
  const root = new Root(resolve(given));
  const checkout = enclosingCheckout();
  const name = checkout && nameKeptIn(checkout);
  if (checkout && name && root.repositories.has(name) && !root.repositories.isTaken(name, checkout))
    root.repositories.record(name, checkout);
  return root;
}

/**
 * Also the name of its default root. It comes from the path at which Fleet first saw the repository. A copy of that
 * repository gets another, and so does a new one in the place from which it has moved.
 */
function repositoryName(checkout: string, root?: Root): string {
  const isFree = (name: string): boolean =>
    ![new Root(defaultRootPath(name)), root].some((each) => each?.repositories.isTaken(name, checkout));
  const kept = nameKeptIn(checkout);
  if (kept && isFree(kept)) return kept;
  const main = mainCheckout(checkout);
  for (let count = 1; ; count++) {
    const name = `${basename(main)}-${sha256(main).slice(0, 8)}${count > 1 ? `-${count}` : ''}`;
    if (isFree(name)) return name;
  }
}

export function defaultRootPath(name: string): string {
  return join(process.env.XDG_STATE_HOME || join(homedir(), '.local', 'state'), 'fleet', name);
}

/** The top of the checkout that holds the current folder. It starts no process, because `fleet status` must be quick. */
export function findCheckout(): string {
  const checkout = enclosingCheckout();
  if (checkout) return checkout;
  throw new FleetError(
    `${process.cwd()} is not in a git or jj repository.`,
    'Change to your project, or start one: git init',
  );
}

function enclosingCheckout(): string | undefined {
  for (let folder = process.cwd(); ; folder = dirname(folder)) {
    if (['.git', '.jj'].some((name) => existsSync(join(folder, name)))) return folder;
    if (folder === dirname(folder)) return undefined;
  }
}
