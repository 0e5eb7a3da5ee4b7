// What CI installs for its Python checks, besides the project itself.
import { posix } from 'node:path';
import type { ShellInvocation } from '../../../protection/gates/command-walker.ts';
import { readArguments } from '../../../protection/gates/programs.ts';
import { inside, nameOf } from '../../../protection/paths.ts';
import { effectOf } from '../checks/known-programs.ts';
import { unwrapped } from '../checks/read-command.ts';
import { CI_ONLY } from '../ci/ci-job.ts';
import { contains, type ProjectFiles } from '../project-files.ts';

export interface PythonNeeds {
  /** Requirements files, from the project's folder. */
  requirements: string[];
  /** Requirement specifiers, one for each package. */
  packages: string[];
  /** Names of extras and groups. `*` stands for all. */
  extras: string[];
  groups: string[];
}

export const PYTHON_TOOLS =
  /^(?:pytest|ruff|black|isort|flake8|pylint|mypy|pyright|pycodestyle|pydocstyle|pyflakes|bandit|codespell|coverage|pre-commit)$/;
/** Installers, and what only publishes or reports. */
const NOT_FOR_CHECKS =
  /^(?:pip|pipx|wheel|setuptools|build|twine|poetry.*|uv|tox.*|nox|hatch|pdm|virtualenv|codecov|coveralls)$/;
const VALUE_OPTIONS =
  /^(?:-[rcEifpC]|--(?:requirement|constraint|extras?|group|with|only|python|[\w-]*index[\w-]*|find-links|upgrade-strategy))$/;

export const packageName = (specifier: string): string => /^[\w.-]*/.exec(specifier)?.[0].toLowerCase() ?? '';

export function pythonNeeds(files: ProjectFiles, ci: ShellInvocation[]): PythonNeeds {
  const needs: PythonNeeds = { requirements: [], packages: [], extras: [], groups: [] };
  const tools: string[] = [];
  for (const { words, folder } of ci.filter(({ folder }) => folder === '' || contains(files.folder, folder))) {
    const inner = unwrapped(words);
    const program = nameOf(inner[0] ?? '');
    if (PYTHON_TOOLS.test(program) && (program === 'coverage' || effectOf(inner).kind !== 'nothing'))
      tools.push(program);
    const isPip = /^(?:pip[\d.]*|uv pip) install /.test(inner.join(' '));
    if (!isPip && !/^(?:uv (?:sync|run)|poetry (?:install|sync))\b/.test(words.join(' '))) continue;

    const args = readArguments(
      isPip ? inner.slice(inner.indexOf('install') + 1) : words.slice(2),
      VALUE_OPTIONS,
      isPip ? '--' : 'operand',
    );
    const names = (...options: string[]): string[] => args.values(...options).flatMap((list) => list.split(/[ ,]/));
    needs.extras.push(...names('--extra', '--extras', '-E'), ...(args.has('--all-extras') ? ['*'] : []));
    needs.groups.push(...names('--group', '--with', '--only'), ...(args.has('--all-groups') ? ['*'] : []));
    if (!isPip) continue;
    needs.extras.push(...args.operands.flatMap((word) => /^\.\/?\[(.*)\]$/.exec(word)?.[1]?.split(/, ?/) ?? []));
    needs.packages.push(
      ...args.operands.filter(
        (word) => /^[A-Za-z][\w.[\],<>=!~*-]*$/.test(word) && !word.includes(CI_ONLY) && !files.has(word),
      ),
    );
    const joined = inner.flatMap((word) => /^-r(.+)/.exec(word)?.[1] ?? []);
    const paths = [...args.values('-r', '--requirement'), ...joined].flatMap((path) => inside(folder, path));
    needs.requirements.push(
      ...paths
        .flatMap((path) => (contains(files.folder, path) ? posix.relative(`/${files.folder}`, `/${path}`) : []))
        .filter((path) => files.has(path)),
    );
  }
  const packages = [...needs.packages, ...tools].filter(
    (specifier, at, all) =>
      !NOT_FOR_CHECKS.test(packageName(specifier)) && all.map(packageName).indexOf(packageName(specifier)) === at,
  );
  return { ...needs, requirements: [...new Set(needs.requirements)], packages };
}
