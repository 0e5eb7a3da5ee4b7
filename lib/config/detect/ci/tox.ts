// tox installs the package anew at each run, which a gate cannot do offline. So gates run what tox would run.
import { parse as parseToml } from 'smol-toml';
import * as z from 'zod';
import { readArguments } from '../../../protection/gates/programs.ts';
import { unwrapped } from '../checks/read-command.ts';
import { argument } from '../project-commands.ts';
import type { ProjectFiles } from '../project-files.ts';
import { CI_ONLY, listOf, mapOf, scalarOf } from './ci-job.ts';
import { type CiCommand, stepCommands } from './step-commands.ts';

/** By name, the settings of each environment as lists of lines. The empty name holds what they share. */
type ToxEnvironments = Map<string, Record<string, string[]>>;

/** The commands behind a call of tox, with a `pip install` of what they need. Any other command stays as it is. */
export function expandTox(top: ProjectFiles, command: CiCommand): CiCommand[] {
  const [program, ...args] = unwrapped(command.words);
  if (program !== 'tox' || args.includes('--notest') || args.includes('--version')) return [command];
  const files = top.at(command.folder);
  const { environments, listed } = files.has('tox.ini') ? fromIni(files.text('tox.ini')) : fromToml(files);
  const asked = readArguments(args, /^-e$/).values('-e').join() || command.env.TOXENV || command.env.TOX_ENV;
  const names = (asked ?? `py,${listed}`).split(/[\s,]+/).filter(Boolean);
  const commands = [...new Set(names.map((name) => (environments.has(name) ? name : '')))].flatMap((name) => {
    const {
      deps = [],
      extras = [],
      dependency_groups = [],
      commands = [],
    } = { ...environments.get(''), ...environments.get(name) };
    const wanted = [
      ...deps.flatMap((line) => (line.startsWith('-') ? line.split(/\s+/) : line.replace(/\s/g, ''))),
      ...extras.map((extra) => `.[${extra}]`),
      ...dependency_groups.flatMap((group) => ['--group', group]),
    ];
    const script = [`pip install ${wanted.map(argument).join(' ')}`, ...commands]
      .join('\n')
      .replace(/\{posargs:?([^{}]*)\}/g, '$1')
      .replace(/\{tox_?(?:ini_?dir|root)\}/g, '.')
      .replace(/\{env_?python\}/g, 'python')
      .replace(/ --'?basetemp[= ]\S+/g, '')
      .replace(/\{[^{}]*\}/g, CI_ONLY);
    return stepCommands({ script, folder: command.folder, env: {} });
  });
  return commands.length > 1 ? commands : [command];
}

function fromIni(text: string): { environments: ToxEnvironments; listed: string } {
  const sections = text
    .replace(/^[ \t]*[#;].*\n|\\\n/gm, '')
    .split(/^(?=\[)/m)
    .map((section) => {
      const settings = [...section.matchAll(/^(\w+)[ \t]*=(.*(?:\n[ \t]+.*)*)/gm)].map(
        ([, key = '', value = '']): [string, string[]] => [
          key,
          // A line with a condition is for some environments only, and one with a dash in front may fail.
          value
            .split('\n')
            .map((line) => line.trim())
            .filter((line) => !/^(?:$|[\w!,{}.-]+: |- )/.test(line)),
        ],
      );
      return { header: /^\[(.*)\]/.exec(section)?.[1] ?? '', settings: Object.fromEntries(settings) };
    });
  const { envlist, env_list = envlist } = sections.find(({ header }) => header === 'tox')?.settings ?? {};
  const named = sections.filter(({ header }) => /^testenv(?::|$)/.test(header));
  return {
    environments: new Map(named.map(({ header, settings }) => [header.slice('testenv:'.length), settings])),
    listed: env_list?.join() ?? '',
  };
}

function fromToml(files: ProjectFiles): { environments: ToxEnvironments; listed: string } {
  const read = (path: string): Record<string, unknown> => mapOf(files.parse(path, parseToml, z.unknown()));
  const tox = files.has('tox.toml') ? read('tox.toml') : mapOf(mapOf(read('pyproject.toml').tool).tox);
  const lineOf = (entry: unknown): string =>
    Array.isArray(entry)
      ? entry
          .flatMap((word) => listOf(typeof word === 'string' ? word : mapOf(word).default))
          .map((word) => argument(scalarOf(word)))
          .join(' ')
      : scalarOf(entry);
  const settingsOf = (table: unknown): Record<string, string[]> =>
    Object.fromEntries(
      Object.entries(mapOf(table)).map(([key, value]) => [key, Array.isArray(value) ? value.map(lineOf) : []]),
    );
  const tables = Object.entries({ '': tox.env_run_base, ...mapOf(tox.env) });
  return {
    environments: new Map(tables.map(([name, table]) => [name, settingsOf(table)])),
    listed: listOf(tox.env_list).map(scalarOf).join(),
  };
}
