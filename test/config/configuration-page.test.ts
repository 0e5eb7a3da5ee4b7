import { readFileSync } from 'node:fs';
import { configJsonSchema, parseConfig } from '../../lib/config/config.ts';
import { parsePlan, planJsonSchema } from '../../lib/config/plan.ts';

const page = readFileSync('docs/configuration.md', 'utf8');

function keysOf(schema: unknown): string[] {
  if (typeof schema !== 'object' || schema === null) return [];
  const own = 'properties' in schema ? Object.keys(schema.properties as object) : [];
  return [...own, ...Object.values(schema).flatMap(keysOf)];
}

test('the reference has a row or a heading for every key', () => {
  const keys = keysOf([configJsonSchema(), planJsonSchema()]);
  expect(keys).toContain('may_touch');
  expect(keys.filter((key) => !page.includes(`| \`${key}\``) && !page.includes(`### ${key}\n`))).toEqual([]);
});

test('its examples are valid', () => {
  const [config = '', plan = ''] = [...page.matchAll(/```yaml\n(.*?)```/gs)].map(([, example]) => example);
  expect(parseConfig(config, 'fleet.yaml').gates.test).toBe('npm test');
  expect(parsePlan(plan, 'plan.yaml').tasks).toHaveLength(2);
});
