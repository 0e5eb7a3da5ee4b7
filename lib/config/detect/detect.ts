import { child } from '../../protection/paths.ts';
import { type GatePart, GateParts } from './checks/gate-parts.ts';
import { withoutRepeats } from './checks/repeats.ts';
import { CI_ONLY } from './ci/ci-job.ts';
import { readCi, textOfCommand } from './ci/read-ci.ts';
import { WITH_BINS } from './kinds/node.ts';
import { type GateKey, inFolder } from './project-commands.ts';
import { ProjectFiles } from './project-files.ts';
import { findProjects, type FoundProject } from './projects.ts';

/** One of the commands that, joined by `&&`, make up a gate, `setup` or `relock`. */
export interface Proposal {
  command: string;
  /** The file of CI that it is from. */
  source?: string;
  /** The usual commands of the same projects, to try if this one is red. */
  fallbacks?: string[];
  /** Set on a part of `setup` that an epic can do without. */
  isOptional?: boolean;
}

export interface Project {
  /** Such as `npm`, or `cargo in api`. */
  kinds: string[];
  proposals: Record<'setup' | 'relock' | GateKey, Proposal[]>;
  cache: string[];
  /** What would run the repository's pre-commit hook. */
  preCommit?: string;
  /** What CI's checking jobs also run, and no gate does. */
  notCopied: string[];
  /** Why a file of CI was not read. */
  unreadable: string[];
}

const HOOKS = [
  { file: '.husky/pre-commit', command: `${WITH_BINS} sh -e .husky/pre-commit` },
  { file: '.githooks/pre-commit', command: '.githooks/pre-commit' },
  { file: '.pre-commit-config.yaml', command: 'pre-commit run --all-files' },
  {
    file: '{,.}lefthook.{yml,yaml,toml,json}',
    mentions: 'pre-commit',
    command: `${WITH_BINS} lefthook run pre-commit --all-files`,
  },
];

/** Proposes commands for the projects of a checkout: the checks of its CI, or else the usual ones. It runs nothing. */
export async function detectProject(top: string): Promise<Project> {
  const files = new ProjectFiles(top);
  const { commands, unreadable } = await readCi(files);
  const projects = findProjects(
    files,
    commands.flatMap(({ words, folder, reading }) => [{ words, folder }, ...reading.started]),
  );
  const parts = new GateParts(files, projects);
  const { copied, notCopied } = parts.fromCi(commands);
  const usual = new Map<FoundProject, GatePart[]>();
  for (const project of projects) usual.set(project, await parts.usual(project));

  const chosen = [...copied];
  for (const [project, own] of usual) {
    const checked = chosen.filter(({ projects }) => projects.includes(project)).map(({ gate }) => gate);
    // What was copied may be only a small part of CI's checks.
    const missed = notCopied
      .filter(({ reading }) => parts.projectsOf(reading.started).includes(project))
      .map(({ reading }) => reading.gate);
    chosen.push(...own.filter(({ gate }) => !checked.includes(gate) || missed.some((other) => other === gate)));
  }
  const partsOf = (gate: GateKey): GatePart[] => chosen.filter((part) => part.gate === gate);
  chosen.push(...parts.missingFixers(partsOf('lint'), partsOf('lint_fix')));
  const gate = (key: GateKey): Proposal[] =>
    withoutRepeats(partsOf(key)).map(({ command, source, projects }) => {
      const others = projects.flatMap((project) => usual.get(project) ?? []).filter((part) => part.gate === key);
      const fallbacks = others.map((part) => part.command);
      return { command, source, fallbacks: source && !fallbacks.includes(command) ? fallbacks : [] };
    });
  const each = (key: 'setup' | 'extraSetup' | 'relock'): Proposal[] =>
    projects.flatMap(({ folder, [key]: own }) =>
      [own]
        .flat()
        .flatMap((command) =>
          command ? { command: inFolder(folder, command), isOptional: key === 'extraSetup' } : [],
        ),
    );

  return {
    kinds: projects.map(({ kind, folder }) => (folder === '' ? kind : `${kind} in ${folder}`)),
    proposals: {
      setup: [...each('setup'), ...each('extraSetup')],
      relock: each('relock'),
      build: gate('build'),
      lint_fix: gate('lint_fix'),
      lint: gate('lint'),
      test: gate('test'),
    },
    cache: projects.flatMap(({ folder, cache = [] }) =>
      cache.filter((name) => files.at(folder).ignores(name)).map((name) => child(folder, name)),
    ),
    preCommit: HOOKS.find(({ file, mentions = '' }) =>
      files.find(file).some((path) => files.text(path).includes(mentions)),
    )?.command,
    notCopied: notCopied.map((command) => inFolder(command.folder, textOfCommand(command)).replaceAll(CI_ONLY, '…')),
    unreadable,
  };
}
