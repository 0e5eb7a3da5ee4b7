import type { Config } from '../config.ts';
import { matchesAny } from '../scope.ts';
import type { Guard, Tree } from './guard.ts';
import { matcher } from './paths.ts';
import { toolGuards } from './tools.ts';
import { Walk } from './walk.ts';

const isFleetFile = matcher(['fleet.yaml', '.fleet', '.fleet/**']);
const isCiFile = matcher([
  '.{github,gitea,forgejo}/{workflows,actions}/**',
  '.{circleci,buildkite,woodpecker,azure-pipelines,gitlab/ci}/**',
  '.{gitlab-ci,travis,drone,woodpecker,cirrus,appveyor}.{yml,yaml}',
  '{azure-pipelines,bitbucket-pipelines,appveyor,cloudbuild}.{yml,yaml}',
  'Jenkinsfile',
]);

/** What is protected whatever the gates are. */
export function standingGuards({ protect }: Pick<Config, 'protect'>): Guard[] {
  return [
    { covers: isFleetFile, why: "it is Fleet's own configuration" },
    { covers: isCiFile, why: 'it configures CI' },
    { covers: (path) => matchesAny(protect, path), why: '`protect` in fleet.yaml covers it' },
  ];
}

/**
 * What stands behind the config's commands in this tree. The old tree is enough: whatever a change would newly put
 * behind a gate, it has to name in something that is behind one already.
 */
export async function gateGuards(
  { gates, setup, relock }: Pick<Config, 'gates' | 'setup' | 'relock'>,
  tree: Tree,
): Promise<Guard[]> {
  const commands = [
    ...Object.entries(gates).map(([name, command]) => [`the ${name} gate`, command] as const),
    ...Object.entries({ setup, relock }),
  ];
  const guards: Guard[] = [];
  for (const [gate, command = ''] of commands) {
    const walk = new Walk(tree, gate);
    await walk.start(command, '');
    guards.push(...walk.guards, ...toolGuards(walk.words, gate));
  }
  return guards;
}

export function guardsOver(path: string, guards: Guard[]): Guard[] {
  return guards.filter(({ covers }) => (typeof covers === 'string' ? covers === path : covers(path)));
}
