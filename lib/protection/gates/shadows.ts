/** Files that would be run in place of a gate's program, or that would hide code from it, once they are committed. */
import { isRecord } from '../../config/fields.ts';
import { folderOf, isSample, nameOf } from '../paths.ts';
import type { CommandWalker } from './command-walker.ts';
import { isAdded, whenChanged, wholeFile, type Guard } from './guard.ts';
import { json, valueAt } from './sections.ts';

const INSTALLED = /(?:^|\/)(?:node_modules|\.?venv|site-packages)(?:\/|$)/;
const INSTALLERS = ['node', 'npm', 'npx', 'pnpm', 'yarn', 'bun', 'python', 'python3', 'pytest', 'uv', 'poetry'];
/** What Python's runners import as they start. `python -m` looks in the working folder first. */
const PYTHON_MODULES =
  /^(?:src\/)?(?:_?pytest|py|pluggy|iniconfig|unittest|doctest|argparse|runpy|(?:site|user)customize)(?:\.py$|\/__init__\.py$)|^[^/]+\.(?:dist|egg)-info\/entry_points\.txt$/;

export function shadowGuards({ gate, words, commands, searchPath }: CommandWalker): Guard[] {
  const programs = new Set(commands.map((command) => nameOf(command.words[0] ?? '')));
  const folders = [...new Set(commands.map(({ folder }) => (folder === '' ? '' : `${folder}/`)))];
  const isOnPath = (path: string): boolean => searchPath.has(folderOf(path)) && programs.has(nameOf(path));
  const guards = [wholeFile(isOnPath, `${gate} would find it on its PATH`)];
  if (INSTALLERS.some((name) => words.has(name))) {
    guards.push(
      {
        covers: (path) => INSTALLED.test(path) && !isSample(path.slice(0, path.search(INSTALLED) + 1)),
        why: `${gate} would take it for an installed package`,
      },
      {
        covers: (path) => nameOf(path) === 'package.json' && !isSample(path),
        why: `its \`bin\` would replace a program of ${gate}`,
        isBroken: whenChanged((text) => binsOf(json(text)).filter(([name]) => programs.has(name))),
      },
    );
  }
  if (words.has('pytest') || words.has('unittest')) {
    guards.push({
      covers: (path) =>
        folders.some((folder) => path.startsWith(folder) && PYTHON_MODULES.test(path.slice(folder.length))),
      why: `Python would load it in place of its own module in ${gate}`,
      isBroken: isAdded,
    });
  }
  if (programs.has('go')) {
    guards.push({
      covers: (path) => path.endsWith('/go.mod') && !isSample(path),
      why: `a module of its own takes its folder out of ${gate}`,
      isBroken: isAdded,
      isSettings: true,
    });
  }
  return guards;
}

/** The programs that a package.json provides, each with its file. */
function binsOf(manifest: unknown): [string, unknown][] {
  const [bin, name] = [valueAt(manifest, ['bin']), valueAt(manifest, ['name'])];
  if (isRecord(bin)) return Object.entries(bin);
  return bin && typeof name === 'string' ? [[nameOf(name), bin]] : [];
}
