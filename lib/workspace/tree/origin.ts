// What a checkout takes from the user's repository besides its commits: LFS objects, and the commits of submodules.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import type { Checkout } from '../../vcs/checkout.ts';
import { packRefs, readRefs, type ViewSource } from '../../vcs/user-state.ts';

export interface Origin {
  /** Lets Fleet's git read its objects and its LFS objects. Nothing is written there, and nothing is downloaded. */
  env: NodeJS.ProcessEnv;
  /** The filters, other than LFS, that the user's git would put a file through before storing it. */
  filters: string[];
  hasLfs: boolean;
}

/** A submodule that the user has not initialised has no origin, and is an empty folder. */
export const hasRepository = (path: string): boolean => existsSync(join(path, '.git'));

const LFS_SETTINGS = /^(filter\.lfs\.process|lfs\.fetch(in|ex)clude)$/;

export async function readOrigin(checkout: Checkout): Promise<Origin> {
  const [gitDir, listed] = await Promise.all([checkout.git.commonDir(), checkout.git.list('config', '-z', '--list')]);
  const config = listed.map((entry) => entry.split('\n', 2));
  const hasLfs = config.some(([key]) => key === 'filter.lfs.process');
  const settings = [
    ...config.filter(([key = '']) => LFS_SETTINGS.test(key)),
    ...(hasLfs ? [['filter.lfs.required', 'true']] : []),
    // These overrule a `.lfsconfig`, which an agent may have written.
    ['lfs.url', pathToFileURL(gitDir).href],
    ['lfs.skipdownloaderrors', 'false'],
    ['lfs.transfer.maxretries', '1'],
  ];
  const env: NodeJS.ProcessEnv = {
    GIT_ALTERNATE_OBJECT_DIRECTORIES: JSON.stringify(join(gitDir, 'objects')),
    GIT_CONFIG_COUNT: String(settings.length),
  };
  for (const [index, [key, value]] of settings.entries())
    Object.assign(env, { [`GIT_CONFIG_KEY_${index}`]: key, [`GIT_CONFIG_VALUE_${index}`]: value });
  const filters = config.flatMap(([key = '']) => /^filter\.(?!lfs\.)(.+)\.(?:clean|process)$/.exec(key)?.[1] ?? []);
  return { env, filters, hasLfs };
}

/** What a view of the user's submodule shows. */
export async function readSubmoduleView(checkout: Checkout): Promise<ViewSource> {
  const [gitDir, refs] = await Promise.all([checkout.git.commonDir(), readRefs(checkout.git)]);
  return { gitDir, packedRefs: packRefs(refs), excludes: '' };
}
