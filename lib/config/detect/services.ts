// The servers that a project's CI or compose file runs as containers, and how to run them from this machine's programs.
import { existsSync, readdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { sharesLoopback } from '../../sandbox/open.ts';
import { shellWord } from '../../text/shell-quote.ts';
import { findOnPath } from '../../tools/find.ts';
import type { Service } from '../service-schema.ts';
import { listOf, mapOf, parseCiFile, scalarOf } from './ci/ci-job.ts';
import { WORKFLOW_FILES } from './ci/github.ts';
import { GITLAB_FILE } from './ci/gitlab.ts';
import type { ProjectFiles } from './project-files.ts';

export interface ProposedServices {
  services: Record<string, Service>;
  /** A sentence for each server that the project uses and that cannot be started here. */
  missing: string[];
}

interface Container {
  image: string;
  /** As a compose file or a job has them, such as `5433:5432`. */
  ports: string[];
  env: Record<string, string>;
  source: string;
}

interface Recipe {
  image: RegExp;
  port: number;
  /** The first that is installed is used. */
  programs: string[];
  /** @param program Its name if it is on PATH, and otherwise its path. */
  service(program: string, port: string, env: Container['env']): Service;
}

const COMPOSE_FILES = '{docker-,}compose{,.test,.ci,.dev}.y{,a}ml';
const DEBIAN_POSTGRES = '/usr/lib/postgresql';
const OTHER_SERVERS = /mysql|mariadb|mongo|rabbitmq|kafka|elasticsearch|opensearch|minio|clickhouse|mssql/;

const RECIPES: Record<string, Recipe> = {
  postgres: {
    image: /^(?:postgres|postgis|pgvector|timescaledb)/,
    port: 5432,
    programs: ['initdb'],
    service: postgres,
  },
  redis: {
    image: /^(?:redis|valkey)$/,
    port: 6379,
    programs: ['redis-server', 'valkey-server'],
    service: (program, port) => ({
      run: `${program} --bind 127.0.0.1 --port ${port} --dir "$FLEET_SERVICE_DIR" --save ""`,
      ready: `${program.replace(/server$/, 'cli')} -p ${port} ping`,
      env: { REDIS_URL: `redis://127.0.0.1:${port}` },
    }),
  },
};

export async function proposeServices(files: ProjectFiles, env = process.env): Promise<ProposedServices> {
  const containers = containersIn(files);
  const proposed: ProposedServices = { services: {}, missing: [] };
  for (const [name, recipe] of Object.entries(RECIPES)) {
    const container = containers.find(({ image }) => recipe.image.test(image));
    if (!container) continue;
    const program = await findProgram(recipe.programs, env);
    const port = sharesLoopback('auto', undefined) ? '{port}' : publishedPort(container, recipe.port);
    if (program) proposed.services[name] = recipe.service(program, port, container.env);
    else proposed.missing.push(`${container.source} runs ${name}, but ${recipe.programs[0]} is not installed here.`);
  }
  for (const { image, source } of containers.filter(({ image }) => OTHER_SERVERS.test(image)))
    proposed.missing.push(`${source} runs ${image}, for which fleet init knows no command.`);
  return { ...proposed, missing: [...new Set(proposed.missing)] };
}

function postgres(initdb: string, port: string, env: Container['env']): Service {
  // PostgreSQL refuses to run as root. In a user namespace of its own, it is nobody.
  const asUser = process.getuid?.() === 0 ? 'unshare --user ' : '';
  const [create, control] = [initdb, join(dirname(initdb), 'pg_ctl')].map((program) => asUser + shellWord(program));
  const user = env.POSTGRES_USER || 'postgres';
  const database = env.POSTGRES_DB || user;
  const [psql, createdb] = ['psql', 'createdb'].map((name) => shellWord(join(dirname(initdb), name)));
  const at = `-h 127.0.0.1 -p ${port} -U ${shellWord(user)}`;
  const run = [
    `${create} -D "$FLEET_SERVICE_DIR" -U ${shellWord(user)} -A trust -E UTF8 --no-sync`,
    `${control} -D "$FLEET_SERVICE_DIR" -o "-F -p ${port} -c unix_socket_directories=" start`,
    ...(database === 'postgres' ? [] : [`${createdb} ${at} -- ${shellWord(database)}`]),
  ];
  const url = `postgres://${encodeURIComponent(user)}@127.0.0.1:${port}/${encodeURIComponent(database)}`;
  return {
    run: `${run.join('\n')}\n`,
    ready: `${psql} ${at} -d ${shellWord(database)} -c ''`,
    env: { DATABASE_URL: url, PGHOST: '127.0.0.1', PGPORT: port, PGUSER: user, PGDATABASE: database },
  };
}

/** Debian and Ubuntu keep PostgreSQL's server programs off PATH. */
async function findProgram(names: string[], env: NodeJS.ProcessEnv): Promise<string | undefined> {
  for (const name of names) if ((await findOnPath(name, env)).length > 0) return name;
  const versions = existsSync(DEBIAN_POSTGRES) ? readdirSync(DEBIAN_POSTGRES).sort((a, b) => +b - +a) : [];
  return versions
    .flatMap((version) => names.map((name) => join(DEBIAN_POSTGRES, version, 'bin', name)))
    .find(existsSync);
}

function publishedPort({ ports }: Container, inside: number): string {
  const published = ports.map((entry) => new RegExp(`(\\d+)\\}?:${inside}(?:/tcp)?$`).exec(entry)?.[1]).find(Boolean);
  return Number(published) >= 1024 ? String(published) : String(inside);
}

/** CI's come first, since those are what the tests run against. */
function containersIn(files: ProjectFiles): Container[] {
  return [WORKFLOW_FILES, GITLAB_FILE, COMPOSE_FILES]
    .flatMap((glob) => files.find(glob))
    .flatMap((source) => {
      const top = readLeniently(files.text(source));
      const jobs = source === GITLAB_FILE ? Object.values(top) : Object.values(mapOf(top.jobs));
      return [top, ...jobs.map(mapOf)].flatMap(({ services, variables }) =>
        (Array.isArray(services) ? services : Object.values(mapOf(services))).map((entry): Container => {
          const { image = entry, name = image, ports, env, environment } = mapOf(entry);
          const given = [top.variables, variables, env, environment].flatMap(variablesIn);
          return {
            image: scalarOf(source === GITLAB_FILE ? name : image).replace(/^.*\/|[:@].*$/g, ''),
            ports: listOf(ports).map(scalarOf),
            env: Object.fromEntries(given),
            source,
          };
        }),
      );
    });
}

/** A file that cannot be read names no server. Where it is one of CI's, the search for gates reports it. */
function readLeniently(text: string): Record<string, unknown> {
  try {
    return mapOf(parseCiFile(text));
  } catch {
    return {};
  }
}

/** From a map or from `NAME=value` entries. Of `${NAME:-fallback}` the fallback is taken, and any other `$` is unknown. */
function variablesIn(written: unknown): [string, string][] {
  const pairs = Array.isArray(written)
    ? written.map((entry) => scalarOf(entry).split(/=(.*)/s))
    : Object.entries(mapOf(written));
  return pairs
    .map(([name, value]): [string, string] => [scalarOf(name), scalarOf(value).replace(/^\$\{\w+:?-(.*)\}$/, '$1')])
    .filter(([, value]) => !value.includes('$'));
}
