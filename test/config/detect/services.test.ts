import { readFileSync } from 'node:fs';
import YAML from 'yaml';
import { parseConfig } from '../../../lib/config/config.ts';
import { ProjectFiles } from '../../../lib/config/detect/project-files.ts';
import { proposeServices } from '../../../lib/config/detect/services.ts';
import { asOnMac } from '../../sandbox/world.ts';
import { writeFiles } from '../../support/project.ts';
import { POSTGRES, proposedFor } from '../../support/services.ts';
import { refusalOf } from '../refusal.ts';
import { asWindowsSaves, type Files, top } from './checkout.ts';

function propose(files: Files, env = process.env) {
  writeFiles(top, files);
  return proposeServices(new ProjectFiles(top), env);
}

async function addresses(files: Files) {
  const { services } = await propose(files);
  return Object.values(services).map(({ env }) => env.DATABASE_URL ?? env.REDIS_URL);
}

const compose = (services: string) => ({ 'docker-compose.yml': `services:\n${services}` });
const workflow = (services: string) => ({
  '.github/workflows/ci.yml': `on: push\njobs:\n  lint: { steps: [] }\n  test:\n    services:\n${services}`,
});
const PLAIN = 'postgresql://postgres@127.0.0.1:5432/postgres';

test.each<[string, Files, string[]]>([
  [
    'a compose file with lists, fallbacks and an address',
    asWindowsSaves(
      compose(`  app: { build: . }
  db:
    image: "\${REGISTRY:-docker.io}/library/postgres:\${PG:-16}-alpine"
    environment:
      - POSTGRES_USER=\${DB_USER:-shop}
      - POSTGRES_DB
    ports: ["127.0.0.1:\${DB_PORT:-5433}:5432"]
  cache: { image: "redis/redis-stack-server@sha256:0a", ports: [6379] }`),
    ),
    ['postgresql://shop@127.0.0.1:5433/shop', 'redis://127.0.0.1:6379'],
  ],
  [
    'anchors, and ports in their long form',
    {
      'compose.yaml': `x-db: &db { image: bitnami/postgresql, environment: { POSTGRESQL_DATABASE: a/b } }
services: { db: { <<: *db, ports: [{ target: 5432, published: "6543" }] } }`,
    },
    ['postgresql://postgres@127.0.0.1:6543/a%2Fb'],
  ],
  ['an image that is built', compose('  postgres: { build: ./db, ports: ["80:5432"] }'), [PLAIN]],
  [
    'the compose file of the tests before the others',
    {
      ...compose('  db: { image: postgres }'),
      'docker-compose.test.yml': 'services: { db: { image: postgres, environment: { POSTGRES_DB: test } } }',
    },
    ['postgresql://postgres@127.0.0.1:5432/test'],
  ],
  [
    'a GitHub job before a compose file',
    {
      ...compose('  db: { image: postgres, environment: { POSTGRES_DB: dev } }'),
      ...workflow(`      db:
        image: postgres:\${{ matrix.pg }}
        env:
          POSTGRES_USER: \${{ secrets.USER }}
          POSTGRES_DB: ci
        ports:
          - 5432/tcp`),
    },
    ['postgresql://postgres@127.0.0.1:5432/ci'],
  ],
  ['an image from a matrix', workflow('      postgres:\n        image: ${{ matrix.image }}'), [PLAIN]],
  [
    "GitLab's names, with the variables of the file and the job",
    {
      '.gitlab-ci.yml': `stages: [test]
variables: { POSTGRES_USER: { value: runner, description: Who }, POSTGRES_DB: top }
default: { services: ["redis:7"] }
test:
  variables: { POSTGRES_DB: job }
  script: [!reference [.setup, script], make test]
  services: [docker:dind, { name: "$CI_REGISTRY/mirror/postgis:16-3.4", alias: db }]`,
    },
    ['postgresql://runner@127.0.0.1:5432/job', 'redis://127.0.0.1:6379'],
  ],
  [
    "a GitLab service's own variables",
    { '.gitlab-ci.yml': 'services: [{ name: postgres, variables: { POSTGRES_DB: own } }]' },
    ['postgresql://postgres@127.0.0.1:5432/own'],
  ],
])('it reads %s', async (_, files, expected) => {
  expect(await addresses(files)).toEqual(expected);
});

test.each<[string, Files]>([
  ['no file', {}],
  ['a file that is not YAML', { 'compose.yml': 'services: [\n', '.gitlab-ci.yml': '- 1' }],
  ['services of an odd shape', compose('  a:\n  b: 1\n  c: { image: [x], ports: x, environment: 2 }')],
  [
    'tools that are only named after a server',
    compose(
      ['postgrest/postgrest', 'x/postgres-exporter', 'x/redis-commander', 'mongo-express', 'x/kafka-ui']
        .map((image, index) => `  s${index}: { image: ${image} }`)
        .join('\n'),
    ),
  ],
])('it proposes nothing for %s', async (_, files) => {
  expect(await propose(files)).toEqual({ services: {}, missing: [] });
});

test('it names each server that it cannot start, once', async () => {
  const files = {
    ...workflow('      db: { image: mysql:8 }'),
    ...compose('  db: { image: mysql }\n  cache: { image: valkey/valkey }\n  pg: { image: postgres }'),
  };
  expect(await asOnMac(() => propose(files, { PATH: top }))).toEqual({
    services: {},
    missing: [
      'docker-compose.yml runs postgres, but the sandbox of macOS refuses the shared memory that it needs.',
      'docker-compose.yml runs redis, but redis-server is not installed here.',
      '.github/workflows/ci.yml runs mysql, for which fleet init knows no command.',
    ],
  });
});

const BASICS = 'gates: { test: make }\nagents: { a: { driver: pi } }\nreview: { families: 0 }\n';
const servicesIn = (text: string) => parseConfig(BASICS + text, 'fleet.yaml').services;

test('the manual shows the PostgreSQL service that is proposed', async () => {
  const examples = [...readFileSync('docs/services.md', 'utf8').matchAll(/```yaml\n(.*?)```/gs)];
  const shown = examples.map(([, text]) => servicesIn(text));
  const proposed = await proposedFor({ POSTGRES });
  expect(shown).toContainEqual(proposed);
  expect(servicesIn(YAML.stringify({ services: proposed }))).toEqual(proposed);
});

test('where ports are shared, a service must take {port}, in its command or a variable', () => {
  const shared = (service: string) => servicesIn(`sandbox: { kind: none }\nservices:\n  db: ${service}`);
  expect(refusalOf(() => shared('{ run: serve 80, ready: ping }'))).toMatch(
    /^fleet.yaml:6: .*db must listen on \{port}/,
  );
  expect(shared('{ run: serve, ready: ping, env: { PORT: "{port}" } }').db.env).toEqual({ PORT: '{port}' });
});

test.each([
  ['"a b": { run: x, ready: y }', /has the name "a b"/],
  ['db: { run: x }', /ready is required/],
  ['db: { run: x, ready: y, env: { A-B: z } }', /has the name "A-B"/],
  ['db: { run: x, ready: y, env: { PORT: {port} } }', /in quotes/],
])('the service %s is refused', (service, cause) => {
  expect(refusalOf(() => servicesIn(`services:\n  ${service}`))).toMatch(cause);
});
