import { ProjectFiles } from './project-files.ts';
import { cargoRecipe, goRecipe, makeRecipe } from './compiled.ts';
import { nodeRecipe, WITH_BINS } from './node.ts';
import { pythonRecipe } from './python.ts';
import { chain, GATES, type GateCommands, type ProjectCommands } from './project-commands.ts';

export interface Project {
  kinds: string[];
  setup?: string;
  relock?: string;
  gates: GateCommands;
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
  const recipes = recipesFor(checkout);
  const all = (pick: (recipe: ProjectCommands) => string | undefined): string | undefined => chain(recipes.map(pick));
  const gates = GATES.map((gate) => [gate, all(({ gates }) => gates[gate])] as const);
  const hook = HOOKS.find(({ folder, file, mentions = '' }) =>
    checkout.find(folder, file).some((path) => checkout.text(path).includes(mentions)),
  );
  return Promise.resolve({
    kinds: recipes.map(({ kind }) => kind),
    setup: all(({ setup }) => setup),
    relock: all(({ relock }) => relock),
    gates: Object.fromEntries(gates.filter(([, command]) => command)),
    cache: recipes.flatMap(({ cache = [] }) => cache).filter((folder) => checkout.ignores(folder)),
    preCommit: hook?.command,
  });
}

function recipesFor(checkout: ProjectFiles): ProjectCommands[] {
  const recipes = [nodeRecipe, pythonRecipe, cargoRecipe, goRecipe].flatMap((recipe) => recipe(checkout) ?? []);
  // Beside another kind's tests, a Makefile mostly wraps the same commands, often with steps that need the network.
  const make = recipes.some(({ gates }) => gates.test) ? undefined : makeRecipe(checkout);
  return make ? [...recipes, make] : recipes;
}
