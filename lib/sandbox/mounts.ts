// Which of the host's paths a sandbox sees. They keep their place, and so do the symlinks that lead to them.
import { existsSync, lstatSync, readlinkSync, realpathSync, statSync } from 'node:fs';
import { dirname, isAbsolute, join, resolve } from 'node:path';
import { FleetError } from '../errors.ts';
import type { SandboxSpec } from './sandbox.ts';

/** A `path` holds no symlink, except as the last part of a link. */
export type Mount = { kind: 'read' | 'write' | 'mask'; path: string } | { kind: 'link'; path: string; target: string };

export const isWithin = (path: string, folder: string): boolean =>
  path === folder || path.startsWith(folder === '/' ? folder : `${folder}/`);

export const isFolder = (path: string): boolean => existsSync(path) && statSync(path).isDirectory();

/** Where a path really is, and the symlinks on the way there. Undefined if it leads nowhere. */
export function trace(path: string): { real: string; links: Mount[] } | undefined {
  if (!existsSync(path)) return undefined;
  const links: Mount[] = [];
  const parts = resolve(path).split('/');
  let real = '/';
  for (let part = parts.shift(); part !== undefined; part = parts.shift()) {
    real = join(real, part);
    if (!lstatSync(real).isSymbolicLink()) continue;
    const target = readlinkSync(real);
    links.push({ kind: 'link', path: real, target });
    parts.unshift(...target.split('/'));
    real = isAbsolute(target) ? '/' : dirname(real);
  }
  // On a disk that ignores case, this also gives the spelling by which paths can be compared.
  return { real: realpathSync.native(real), links };
}

/** The mounts that make a path work inside, if it exists. */
export function show(path: string): Mount[] {
  const found = trace(path);
  return found ? [...found.links, { kind: 'read', path: found.real }] : [];
}

export function mask(path: string): Mount[] {
  return existsSync(path) ? [{ kind: 'mask', path: realpathSync.native(resolve(path)) }] : [];
}

/** The mounts for the paths that a spec names. */
export function granted(spec: Pick<SandboxSpec, 'read' | 'write'>): Mount[] {
  const grants = (['read', 'write'] as const).flatMap((kind) =>
    spec[kind].map((path) => {
      const found = trace(path);
      const hint = `Create it, or take it out of sandbox.${kind} in fleet.yaml.`;
      if (!found) throw new FleetError(`The sandbox is to ${kind} ${path}, which does not exist.`, hint);
      return { kind, path, ...found };
    }),
  );
  const writable = grants.filter(({ kind }) => kind === 'write').map(({ real }) => real);
  return grants.flatMap(({ kind, path, real, links }) => {
    const hint = `Name the folders that are needed, by their real paths, under sandbox.${kind} in fleet.yaml.`;
    if (real === '/') throw new FleetError(`The sandbox cannot ${kind} ${path}: that is the whole machine.`, hint);
    if (writable.some((folder) => !isWithin(real, folder) && links.some((link) => isWithin(link.path, folder)))) {
      throw new FleetError(`The sandbox will not ${kind} ${path}: agents can change the symlink on its way.`, hint);
    }
    return [...links, { kind, path: real }];
  });
}

/** Parents first, without mounts that change nothing. Of two mounts at one path, the later one counts. */
export function arrange(mounts: Mount[]): Mount[] {
  const distinct = [...new Map(mounts.map((mount) => [mount.path, mount])).values()];
  const needed: Mount[] = [];
  for (const mount of distinct.sort((a, b) => a.path.length - b.path.length)) {
    const around = needed.findLast(({ path }) => isWithin(mount.path, path))?.kind ?? 'mask';
    if (mount.kind === 'link' ? around === 'mask' : mount.kind !== around) needed.push(mount);
  }
  return needed;
}
