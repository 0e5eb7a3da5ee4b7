import type { Config } from '../../lib/core/config.ts';
import { matchesAny } from '../../lib/core/scope.ts';
import type { Git } from '../../lib/host/repo/git.ts';

export interface Change {
  git: Git;
  config: Config;
  base: string;
  commit: string;
  files: string[];
}

export interface ProtectedChange {
  path: string;
  why: string;
}

const FLEET_FILES = ['fleet.yaml', '.fleet/**'];

/** The parts of a change that need `may_touch`. */
export function protectedChanges({ config, files }: Change): Promise<ProtectedChange[]> {
  return Promise.resolve(
    files.flatMap((path) => {
      if (matchesAny(FLEET_FILES, path)) return [{ path, why: "it is Fleet's own configuration" }];
      return matchesAny(config.protect, path) ? [{ path, why: '`protect` in fleet.yaml covers it' }] : [];
    }),
  );
}
