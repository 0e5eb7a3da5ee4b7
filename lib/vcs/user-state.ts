// What workspaces take from the user's repository that no commit holds: its refs and its exclude rules.
import { writeFileSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import { inTempFolder } from '../system/remove-tree.ts';
import type { Git } from './git.ts';
import { readBlobs } from './objects.ts';

export interface Ref {
  id: string;
  name: string;
  /** The text of an annotated tag, where the ref travels to a repository that lacks it. */
  tag?: string;
}

export interface UserState {
  refs: Ref[];
  /** In the form of a `.gitignore`. */
  excludes: string;
}

/** The repository that the throwaway `.git` of a workspace shows. */
export interface ViewSource {
  /** The view borrows its objects. */
  gitDir: string;
  packedRefs: string;
  excludes: string;
}

const FLEET_BRANCH = /^refs\/(heads|remotes\/[^/]+)\/fleet(-node)?\//;

/** By default the branches, remote-tracking branches and tags. Fleet's own are left out. */
export async function readRefs(git: Git, filters = ['refs/heads', 'refs/remotes', 'refs/tags']): Promise<Ref[]> {
  const listed = await git.text('for-each-ref', '--format=%(objectname) %(refname)', ...filters);
  return [...listed.matchAll(/^(\w+) (.+)$/gm)].flatMap(([, id = '', name = '']) =>
    FLEET_BRANCH.test(name) ? [] : { id, name },
  );
}

/** In the form of git's `packed-refs` file. */
export const packRefs = (refs: Ref[]): string => refs.map(({ id, name }) => `${id} ${name}\n`).join('');

/** `core.excludesFile` and then `info/exclude`, since a later rule overrules an earlier one. */
export async function readExcludes(git: Git, path: string): Promise<string> {
  const [configured, own] = await Promise.all([
    git.maybe('config', '--path', 'core.excludesFile'),
    git.line('rev-parse', '--git-path', 'info/exclude'),
  ]);
  const usual = join(process.env.XDG_CONFIG_HOME || join(homedir(), '.config'), 'git', 'ignore');
  // git, too, goes on without a file that it cannot read.
  const read = (file: string): Promise<string> => readFile(resolve(path, file), 'utf8').catch(() => '');
  const texts = await Promise.all([configured ?? usual, own].map(read));
  return texts.map((text) => `${text.replace(/^\uFEFF/, '')}\n`).join('');
}

/** Those of `refs` whose object a repository has. */
export async function presentRefs(git: Git, refs: Ref[]): Promise<Ref[]> {
  const types = await typesOf(git, refs);
  return refs.filter((_, index) => types[index] !== undefined);
}

/** Those of `refs` that lie in the history of `commit`, so that they work wherever that commit has been sent. */
export async function portableRefs(git: Git, refs: Ref[], commit: string): Promise<Ref[]> {
  if (refs.length === 0) return [];
  const history = new Set((await git.text('rev-list', commit)).split('\n'));
  const types = await typesOf(git, refs);
  const annotated = refs.filter((_, index) => types[index] === 'tag');
  const tags = await readBlobs(git, annotated);
  return refs
    .map((ref) => ({ ...ref, tag: tags.get(ref.id) }))
    .filter(({ id, tag }) => history.has(tag?.match(/^object (\w+)/)?.[1] ?? id));
}

/** Stores the annotated tags that came with `refs`. @param scratch A folder for temporary files. */
export async function storeTags(git: Git, refs: Ref[], scratch: string): Promise<Ref[]> {
  const tagged = refs.filter(({ tag }) => tag !== undefined);
  if (tagged.length === 0) return refs;
  return inTempFolder(join(scratch, 'tags-'), async (folder) => {
    for (const { id, tag = '' } of tagged) writeFileSync(join(folder, id), tag);
    const input = tagged.map(({ id }) => `${id}\n`).join('');
    const { stdout } = await git.with({}, folder).run(['hash-object', '-w', '-t', 'tag', '--stdin-paths'], { input });
    // A message that was not UTF-8 has changed on the way, and with it the id.
    const ids = new Map(stdout.split('\n').map((id, index) => [tagged[index]?.id, id]));
    return refs.map(({ id, name }) => ({ id: ids.get(id) ?? id, name }));
  });
}

async function typesOf(git: Git, refs: Ref[]): Promise<(string | undefined)[]> {
  const input = refs.map(({ id }) => `${id}\n`).join('');
  // Without this, a partial clone would try to download each object that it lacks.
  const args = ['-c', 'remote.origin.promisor=false', 'cat-file', '--batch-check=%(objecttype)'];
  const { stdout } = await git.run(args, { input });
  return stdout.split('\n').map((line) => (line.endsWith(' missing') ? undefined : line));
}
