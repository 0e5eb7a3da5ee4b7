// How to run, from this machine's programs, the servers that a project's CI or compose file runs as containers.
import { existsSync, readdirSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { chosenKind, type SandboxKind, sharesLoopback } from '../../sandbox/open.ts';
import { shellWord } from '../../text/shell-quote.ts';
import { findOnPath } from '../../tools/find.ts';
import type { Service } from '../service-schema.ts';
import { containersIn, type DeclaredContainer } from './containers.ts';
import type { ProjectFiles } from './project-files.ts';

export interface ProposedServices {
  services: Record<string, Service>;
  /** A sentence for each server that the project uses and that cannot be started here. */
  missing: string[];
}

interface ServiceRecipe {
  image: RegExp;
  port: number;
  /** The first that is installed is used. */
  programs: string[];
  service(program: string, port: string, env: DeclaredContainer['env']): Service;
}

const ANY_PORT = '{port}';
/** Debian and Ubuntu keep PostgreSQL's server programs off PATH, in a folder for each version. */
const DEBIAN_POSTGRES = '/usr/lib/postgresql';
const OTHER_SERVERS =
  /^(?:mysql|mariadb|mongo(?:db)?|rabbitmq|(?:cp-)?kafka|elasticsearch|opensearch|memcached|minio|clickhouse)(?:-server)?$/;

const RECIPES: Record<string, ServiceRecipe> = {
  postgres: {
    image: /^(?:postgres(?:ql)?|postgis|pgvector|timescaledb(?:-ha)?)$/,
    port: 5432,
    programs: ['initdb'],
    service: postgres,
  },
  redis: {
    image: /^(?:redis(?:mod|-stack(?:-server)?)?|valkey)$/,
    port: 6379,
    programs: ['redis-server', 'valkey-server'],
    service: (program, port) => ({
      run: `${program} --bind 127.0.0.1 --port ${port} --dir "$FLEET_SERVICE_DIR" --save ""`,
      ready: `${program.replace(/server$/, 'cli')} -p ${port} ping`,
      env: { REDIS_URL: `redis://127.0.0.1:${port}` },
    }),
  },
};

export async function proposeServices(
  files: ProjectFiles,
  userEnv = process.env,
  sandbox: SandboxKind = 'auto',
): Promise<ProposedServices> {
  const containers = containersIn(files);
  const services: ProposedServices['services'] = {};
  const missing = new Map<string, string>();
  for (const [name, recipe] of Object.entries(RECIPES)) {
    const container = containers.find(({ image }) => recipe.image.test(image));
    if (!container) continue;
    const but = (why: string): unknown => missing.set(name, `${container.source} runs ${name}, but ${why}.`);
    const program = await findServer(recipe.programs, userEnv);
    const port = sharesLoopback(sandbox, undefined) ? ANY_PORT : publishedPort(container, recipe.port);
    if (name === 'postgres' && chosenKind(sandbox, undefined) === 'seatbelt')
      but('the sandbox of macOS refuses the shared memory that it needs');
    else if (!program) but(`${recipe.programs[0]} is not installed here`);
    else services[name] = recipe.service(program, port, container.env);
  }
  for (const { image, source } of containers) {
    if (OTHER_SERVERS.test(image) && !missing.has(image))
      missing.set(image, `${source} runs ${image}, for which fleet init knows no command.`);
  }
  return { services, missing: [...missing.values()] };
}

/** fleet.yaml is shared with other machines, so this names no version and looks for root only as it runs. */
function postgres(_: string, port: string, env: DeclaredContainer['env']): Service {
  const user = env.POSTGRES_USER || env.POSTGRESQL_USERNAME || 'postgres';
  const database = env.POSTGRES_DB || env.POSTGRESQL_DATABASE || user;
  const create = shellWord(`CREATE DATABASE "${database.replaceAll('"', '""')}"`);
  const run = [
    `for bin in ${DEBIAN_POSTGRES}/*/bin; do PATH=$PATH:$bin; done`,
    // PostgreSQL refuses to run as root. In a user namespace of its own, it is nobody.
    `as=; [ "$(id -u)" != 0 ] || as='unshare --user'`,
    'export PGDATA="$FLEET_SERVICE_DIR"',
    `$as initdb -U ${shellWord(user)} -A trust -E UTF8 --no-sync`,
    ...(database === 'postgres' ? [] : [`printf '%s\\n' ${create} | $as postgres --single -F postgres`]),
    `exec $as postgres -F -p ${port} -k '' -c dynamic_shared_memory_type=mmap`,
  ];
  // Unlike a connection, this file cannot come from another server on the same port.
  const status = '"$FLEET_SERVICE_DIR/postmaster.pid"';
  // Without a sandbox, a server that is killed would leave its shared memory behind.
  const release = port === ANY_PORT ? ` && ipcrm -m $(awk 'NR == 7 { print $2 }' ${status})` : '';
  const url = `postgresql://${encodeURIComponent(user)}@127.0.0.1:${port}/${encodeURIComponent(database)}`;
  return {
    run: run.join('\n'),
    ready: `grep -q ^ready ${status}${release}`,
    env: { DATABASE_URL: url, PGHOST: '127.0.0.1', PGPORT: port, PGUSER: user, PGDATABASE: database },
  };
}

async function findServer(names: string[], { PATH }: NodeJS.ProcessEnv): Promise<string | undefined> {
  const versions = existsSync(DEBIAN_POSTGRES) ? readdirSync(DEBIAN_POSTGRES) : [];
  const folders = [PATH, ...versions.map((version) => join(DEBIAN_POSTGRES, version, 'bin'))];
  for (const name of names) if ((await findOnPath(name, { PATH: folders.join(delimiter) })).length > 0) return name;
  return undefined;
}

/** The project's own settings are likely to name that one. */
function publishedPort({ ports }: DeclaredContainer, inside: number): string {
  const published = ports.map((entry) => new RegExp(`(\\d+):${inside}(?:/tcp)?$`).exec(entry)?.[1]).find(Boolean);
  return Number(published) >= 1024 ? String(published) : String(inside);
}
