// Tells the ignored files that an agent meant as part of its change from the output of the tools that it ran.
import { basename, dirname, extname } from 'node:path';
import { expandBraces } from '../../globs/brace-expansion.ts';
import { patternOfGlob } from '../../globs/glob.ts';
import { matchesAny } from '../../globs/scope.ts';
import { groupBy } from '../../group-by.ts';
import type { Git, IgnoreRule } from '../../vcs/git.ts';
import { isLockfile, isManifest } from '../setup/manifest-files.ts';
import { type LeftOut, WHY } from './left-out.ts';

/** The uppermost path that a rule covers, with the new files at or beneath it. */
interface Ignored extends IgnoreRule {
  path: string;
  files: string[];
}

const INSTALLED = /(^|\/)(node_modules|\.venv|__pycache__)\//;
/** Folders that tools write code into, wherever they are. */
const TOOL_FOLDER = /^\.|generated|^(gen|te?mp|vendor|venv)$/i;
/** What tests and documentation builds leave behind. */
const DATA_FILE = /^(\.(json|ya?ml|xml|html|md|txt|log|csv|png|jpe?g|svg|pdf|snap))?$/;
/** What people write and compilers read. */
const NEVER_OUTPUT = /(?<!\.d)\.(?:[cm]?ts|[jt]sx|vue|svelte|go|rs|java|kt|rb|md)$/;

/**
 * @param tracked The files of the commit that holds the edits.
 * @param scope The globs that the task was expected to change.
 */
export async function findIgnoredSource(
  git: Git,
  untracked: string[],
  tracked: string[],
  scope: string[],
): Promise<LeftOut[]> {
  const files = untracked.filter((path) => !INSTALLED.test(path) && !isLockfile(path));
  const globs = scope.flatMap((glob) => expandBraces(glob) ?? []);
  return (await groupByRule(git, files)).flatMap((ignored) =>
    (looksLikeSource(ignored, tracked)
      ? ignored.files
      : ignored.files.filter((path) => isNamed(path, ignored, globs))
    ).map((path) => ({ path, why: WHY.ignored(ignored.pattern) })),
  );
}

async function groupByRule(git: Git, files: string[]): Promise<Ignored[]> {
  const rules = await git.ignoreRules([...new Set(files.flatMap(pathsDownTo))]);
  const groups = groupBy(files, (file) => [pathsDownTo(file).find((path) => rules.has(path))]);
  return [...rules].flatMap(([path, rule]) =>
    groups.has(path) ? { ...rule, path, files: groups.get(path) ?? [] } : [],
  );
}

const pathsDownTo = (file: string): string[] =>
  file.split('/').map((_, depth, parts) => parts.slice(0, depth + 1).join('/'));

/** A scope such as `web/**` covers `web/dist` only by accident. One that spells out an ignored path asks for it. */
function isNamed(file: string, ignored: Ignored, globs: string[]): boolean {
  return globs.some((glob) => {
    const spellsPath = `${patternOfGlob(glob).prefix}/`.startsWith(`${ignored.path}/`);
    const spellsType = file === ignored.path && extname(file) !== '' && glob.endsWith(extname(file));
    return (spellsPath || spellsType) && matchesAny([glob], file);
  });
}

/** Whether a rule such as `build`, meant for a package's output, has caught a folder of code. */
function looksLikeSource({ path, files, pattern, source }: Ignored, tracked: string[]): boolean {
  const parent = dirname(path);
  const isPlainName = /^[^/*?[]+\/?$/.test(pattern);
  if (!isPlainName || files.includes(path) || TOOL_FOLDER.test(basename(path))) return false;
  const isWhereOutputGoes =
    parent === '.' ||
    dirname(source) === parent ||
    tracked.some((file) => dirname(file) === parent && isManifest(file));
  if (isWhereOutputGoes && !files.every((file) => NEVER_OUTPUT.test(file))) return false;
  const top = path.slice(0, path.indexOf('/') + 1);
  const usual = new Set(tracked.flatMap((file) => (file.startsWith(top) ? extname(file) : [])));
  const types = files.map((file) => extname(file));
  const code = types.filter((type) => !DATA_FILE.test(type));
  return code.length > 0 && code.every((type) => usual.has(type));
}
