// `docker compose config` checks the file's form, in .ci/run. This checks what Fleet needs of it.
import { readFileSync } from 'node:fs';
import YAML from 'yaml';
import { SEARCH_ATTRIBUTES } from '../../lib/domain/ids.ts';

const { services } = YAML.parse(readFileSync('docker-compose.yml', 'utf8'));

test('every port is on loopback', () => {
  const ports = Object.values(services).flatMap(({ ports = [] }) => ports);
  expect(new Set(ports.map((port) => port.split(':')[0]))).toEqual(new Set(['127.0.0.1']));
});

test('the namespace gets every search attribute', () => {
  const created = [...services.namespace.command[0].matchAll(/--name (\w+) --type Keyword/g)];
  expect(created.map(([, name]) => name)).toEqual(SEARCH_ATTRIBUTES);
});
