import { cargoCommands, goCommands, makeCommands } from './compiled.ts';
import { nodeCommands, WITH_BINS } from './node.ts';
import { chain, GATES, type ProjectCommands } from './project-commands.ts';
import { ProjectFiles } from './project-files.ts';
import { pythonCommands } from './python.ts';

export interface Project extends Omit<ProjectCommands, 'kind'> {
  kinds: string[];
  cache: string[];
  /** What would run the repository's pre-commit hook. */
  preCommit?: string;
}

const HOOKS = [
  { folder: '.husky', file: 'pre-commit', command: `${WITH_BINS} sh -e .husky/pre-commit` },
  { folder: '.githooks', file: 'pre-commit', command: '.githooks/pre-commit' },
  { folder: '.', file: '.pre-commit-config.yaml', command: 'pre-commit run --all-files' },
  {
    folder: '.',
    file: '{,.}lefthook.{yml,yaml,toml,json}',
    mentions: 'pre-commit',
    command: `${WITH_BINS} lefthook run pre-commit --all-files`,
  },
];

/** Proposes commands for the projects at the top of a checkout. It reads files and runs nothing. */
export async function detectProject(top: string): Promise<Project> {
  const checkout = new ProjectFiles(top);
  const detected = commandsFor(checkout);
  const all = (pick: (commands: ProjectCommands) => string | undefined): string | undefined =>
    chain(detected.map(pick));
  const gates = GATES.map((gate) => [gate, all(({ gates }) => gates[gate])] as const);
  const hook = HOOKS.find(({ folder, file, mentions = '' }) =>
    checkout.find(folder, file).some((path) => checkout.text(path).includes(mentions)),
  );
  return Promise.resolve({
    kinds: detected.map(({ kind }) => kind),
    setup: all(({ setup }) => setup),
    relock: all(({ relock }) => relock),
    gates: Object.fromEntries(gates.filter(([, command]) => command)),
    cache: detected.flatMap(({ cache = [] }) => cache).filter((folder) => checkout.ignores(folder)),
    preCommit: hook?.command,
  });
}

function commandsFor(checkout: ProjectFiles): ProjectCommands[] {
  const detected = [nodeCommands, pythonCommands, cargoCommands, goCommands].flatMap(
    (detect) => detect(checkout) ?? [],
  );
  // Beside another kind's tests, a Makefile mostly wraps the same commands, often with steps that need the network.
  const make = detected.some(({ gates }) => gates.test) ? undefined : makeCommands(checkout);
  return make ? [...detected, make] : detected;
}
