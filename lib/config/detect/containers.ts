// The containers that a project's CI or compose files start beside its code.
import { listOf, mapOf, parseCiFile, scalarOf } from './ci/ci-job.ts';
import { WORKFLOW_FILES } from './ci/github.ts';
import { GITLAB_FILE } from './ci/gitlab.ts';
import type { ProjectFiles } from './project-files.ts';

export interface DeclaredContainer {
  /** Without its registry, owner and tag. */
  image: string;
  /** Such as `5433:5432`. */
  ports: string[];
  /** Only the variables whose value is known. */
  env: Record<string, string>;
  /** The file that names it. */
  source: string;
}

const TEST_COMPOSE_FILES = '{,docker/}{docker-,}compose[.-]{test,tests,ci}.y{,a}ml';
const COMPOSE_FILES = '{,docker/}{docker-,}compose{,.dev,.override}.y{,a}ml';

/** Those that the tests are most likely to run against come first. */
export function containersIn(files: ProjectFiles): DeclaredContainer[] {
  return [WORKFLOW_FILES, GITLAB_FILE, TEST_COMPOSE_FILES, COMPOSE_FILES]
    .flatMap((glob) => files.find(glob))
    .flatMap((source) => {
      const top = readLeniently(files.text(source));
      const jobs = Object.values(source === GITLAB_FILE ? top : mapOf(top.jobs)).map(mapOf);
      // GitLab gives a service the variables of the job, and lists services where the others name them.
      return [top, ...jobs].flatMap(({ services, variables }) =>
        Object.entries(Array.isArray(services) ? listOf(services) : mapOf(services)).map(([key, entry]) => ({
          ...containerOf(key, entry, [top.variables, variables]),
          source,
        })),
      );
    });
}

function containerOf(key: string, entry: unknown, inherited: unknown[]): Omit<DeclaredContainer, 'source'> {
  const { name = entry, image = name, ports, env, environment, variables } = mapOf(entry);
  const named = withFallbacks(image)
    .replace(/\$\{\{.*?\}\}/g, '$')
    .replace(/^.*\/|[:@].*$/g, '');
  return {
    // Where the image is built, or comes from a matrix, the service is usually named after it.
    image: /^[\w.-]+$/.test(named) ? named : key,
    ports: listOf(ports).map((port) => {
      const { published, target } = mapOf(port);
      return target ? [published, target].map(withFallbacks).join(':') : withFallbacks(port);
    }),
    env: Object.fromEntries([...inherited, env, environment, variables].flatMap(variablesIn)),
  };
}

/** A file that cannot be read names no server. Where it is one of CI's, the search for gates reports it. */
function readLeniently(text: string): Record<string, unknown> {
  try {
    return mapOf(parseCiFile(text));
  } catch {
    return {};
  }
}

/** Takes the fallback of each `${NAME:-fallback}`. */
const withFallbacks = (value: unknown): string => scalarOf(value).replace(/\$\{\w+:?-([^}]*)\}/g, '$1');

/** From a map or from `NAME=value` entries. */
function variablesIn(written: unknown): [string, string][] {
  const pairs = Array.isArray(written)
    ? written.map((entry) => scalarOf(entry).split(/=(.*)/s))
    : Object.entries(mapOf(written));
  return pairs
    .map(([name, value]): [string, string] => [scalarOf(name), withFallbacks(mapOf(value).value ?? value)])
    .filter(([, value]) => !value.includes('$'));
}
