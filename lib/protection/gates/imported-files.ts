/** The files that a gate's settings and scripts import. Those of the product are left alone. */
import { folderOf, inside, isSample } from '../paths.ts';
import { isOneTest } from '../tests/test-files.ts';
import type { Tree } from '../tree.ts';
import { guardsOver, WHOLE_FILE, type Guard } from './guard.ts';

const SETTINGS = /^(?!(?:.*\/)?(?:src|lib|app)\/).*(?:config|preset|\b(?:base|shared|common)\.)/i;
const SCRIPTS = /^\.?(?:scripts?|ci|build)\//;
const EXTENSION = /(?:\/index)?\.(?:[cm]?[jt]s|jsonc?|ya?ml|toml|py)$/;
const IMPORT =
  /(?:\b(?:from|import|require|extends?|preset)["']?[\s(:=[]*["'])(\.\.?\/[^"'\n]+)|^(?:from|import) \.?(\w+)/gm;

const mayBeImported = (path: string): boolean =>
  EXTENSION.test(path) && (SETTINGS.test(path) || SCRIPTS.test(path)) && !isSample(path) && !isOneTest(path);

/** Guards for those of `paths` that a guarded file imports or extends, directly or not. */
export async function importGuards(paths: string[], guards: Guard[], tree: Tree): Promise<Guard[]> {
  if (!paths.some(mayBeImported)) return [];
  const all = await tree.paths();
  const candidates = new Map(all.filter(mayBeImported).map((path) => [path.replace(EXTENSION, ''), path]));
  const isWhole = (path: string): boolean => guardsOver(path, guards).some(({ part }) => part === WHOLE_FILE);
  const reached = new Set(all.filter((path) => EXTENSION.test(path) && isWhole(path)));

  const found: Guard[] = [];
  for (let round = [...reached]; round.length > 0;) {
    const texts = await tree.readAll(round);
    round = [];
    for (const [importer, text] of texts) {
      // The settings that a script imports may well be the product's own.
      const isSettings =
        SETTINGS.test(importer) || importer.startsWith('.') || found.some(({ covers }) => covers === importer);
      const names = [...text.matchAll(IMPORT)].map(([, relative, python = '']) => relative ?? python);
      for (const module of names.flatMap((name) => inside(folderOf(importer), name))) {
        const path = candidates.get(module.replace(EXTENSION, ''));
        if (path === undefined || reached.has(path) || !(isSettings || SCRIPTS.test(path))) continue;
        reached.add(path);
        found.push({ covers: path, why: `${importer}, which is behind a gate, imports it` });
        round.push(path);
      }
    }
  }
  return found;
}
