// What a container sees of the host, as options for its engine.
import { mkdir } from 'node:fs/promises';
import { join, relative, resolve } from 'node:path';
import { copyLayer } from '../copy-layer.ts';
import { hasJj, INSIDE, placeFolders } from '../folders.ts';
import { arrange, granted, isFolder, isWithin, mask, type Mount, trace } from '../mounts.ts';
import type { SandboxSpec } from '../sandbox.ts';
import type { Engine } from './engine.ts';

/** @param shown More host paths to read. */
export async function mountOptions(
  engine: Engine,
  spec: SandboxSpec,
  shown: string[],
  hidden: string[],
): Promise<string[]> {
  // Podman would fill a tmpfs with what it covers.
  const empty = (at: string, ...more: string[]): string[] =>
    option('type=tmpfs', `dst=${at}`, ...more, ...(engine.name === 'podman' ? ['notmpcopyup'] : []));
  const optionFor = ({ kind, path }: Mount, at = path): string[] => {
    if (kind === 'link') return [];
    if (kind === 'mask') return isFolder(path) ? empty(at) : bind('/dev/null', at, false);
    return bind(path, at, kind === 'write');
  };

  const paths = { read: [...shown, ...spec.read], write: spec.write };
  const view = arrange([...hidden.flatMap(mask), ...granted(paths)]);
  // A symlink cannot be made in the image, so what it leads to is mounted a second time, in its place.
  const aliases = [...linkedPaths([...paths.read, ...paths.write])]
    .filter(([alias]) => view.some(({ kind, path }) => kind === 'link' && isWithin(alias, path)))
    .flatMap(([alias, real]) => {
      const around = view.findLast(({ path }) => isWithin(real, path));
      const beneath = view.filter(({ path }) => path !== real && isWithin(path, real));
      const mounts = around ? [{ ...around, path: real }, ...beneath] : [];
      return mounts.map((mount) => [join(alias, relative(real, mount.path)), mount] as const);
    });
  const placed = new Map([...view.map((mount) => [mount.path, mount] as const), ...aliases]);

  const folders = await placeFolders(spec, async (layer) => ({ folder: await copyLayer(layer) }));
  for (const { at } of folders) {
    // The engine would make a missing mount point as root, and then the user could not delete it.
    const parent = folders.findLast((other) => other.at !== at && isWithin(at, other.at));
    if (parent) await mkdir(join(parent.backing.folder, relative(parent.at, at)), { recursive: true });
  }
  return [
    ...['/tmp', '/var/tmp'].flatMap((path) => ['--tmpfs', `${path}:rw,exec,mode=1777`]),
    ...[...placed].flatMap(([at, mount]) => optionFor(mount, at)),
    ...bind(spec.workspace, INSIDE.workspace, spec.writable),
    ...folders.flatMap(({ at, backing }) => bind(backing.folder, at, true)),
    ...(hasJj(spec) ? empty(`${INSIDE.workspace}/.jj`, 'ro') : []),
  ];
}

/** The paths that lead through a symlink, each with where it really is. */
export function linkedPaths(paths: string[]): Map<string, string> {
  const traced = paths.map((path) => [resolve(path), trace(path)?.real ?? resolve(path)] as const);
  return new Map(traced.filter(([path, real]) => path !== real));
}

const bind = (source: string, at: string, writable: boolean): string[] =>
  option('type=bind', `src=${source}`, `dst=${at}`, ...(writable ? [] : ['ro']));

/** Both engines read it as one row of CSV. */
const option = (...fields: string[]): string[] => [
  '--mount',
  fields.map((field) => `"${field.replaceAll('"', '""')}"`).join(','),
];
