import { execaNode } from 'execa';
import { parsePlan } from '../../lib/config/plan.ts';
import { refusalOf } from './refusal.ts';

const MiB = 2 ** 20;
const lines = (count: number, line: (n: number) => string) =>
  Array.from({ length: count }, (_, n) => line(n)).join('\n');
const tasks = (count: number) => `name: e\ntasks:\n${lines(count, (n) => `- id: t${n}`)}\n`;
const read = (text: string) => parsePlan(text, 'plan.yaml');

test('a spec may have 2 MiB, counted in bytes', () => {
  const spec = 'é'.repeat(MiB);
  expect(read(`${tasks(1)}  spec: ${spec}`).tasks[0]?.spec).toHaveLength(MiB);
  expect(refusalOf(() => read(`${tasks(1)}  spec: ${spec}.`))).toBe('plan.yaml:4: spec is over the limit of 2 MiB');
  expect(refusalOf(() => read(`goal: ${spec}.\n${tasks(1)}`))).toBe('plan.yaml:1: goal is over the limit of 2 MiB');
});

/** Reads a plan with the built parser, in a process that dies if its heap passes 256 MB. */
async function readInSmallHeap(input: string) {
  const { stdout } = await execaNode({ input, nodeOptions: ['--max-old-space-size=256'] })`test/config/count-tasks.js`;
  return stdout;
}

test('a plan of 5,000 tasks and nearly 16 MiB is read in a small heap', async () => {
  const all = Array.from({ length: 5000 }, (_, n) => ({ id: n, needs: [n + 1], spec: 'Some words.\n'.repeat(250) }));
  expect(await readInSmallHeap(JSON.stringify({ name: 'e', tasks: all }))).toBe('5000 tasks');
});

test.each([
  [
    'a spec of 15 MiB',
    () => `${tasks(1)}  spec: "${'x'.repeat(15 * MiB)}"`,
    ':4: this text is over the limit of 2 MiB',
  ],
  ['millions of values', () => `a: [${`[${'a,'.repeat(2000)}],`.repeat(2000)}]`, ':1: the file has too many values'],
  ['an alias bomb', () => `a0: &a0 [x]\n${lines(60, (n) => `a${n + 1}: &a${n + 1} [*a${n}, *a${n}]`)}`, 'aliases'],
])('%s is refused in a small heap', async (_name, text, cause) =>
  expect(await readInSmallHeap(text())).toContain(cause),
);

test.each([
  ['a file over 16 MiB', () => 'x'.repeat(16 * MiB + 1), 'the file is over the limit of 16 MiB'],
  ['5,001 tasks', () => tasks(5001), '5,000 tasks'],
  ['6,000 tasks', () => tasks(6000), '5,000 tasks'],
  ['deep nesting', () => '['.repeat(20_000), 'nested too deeply'],
  ['a long text behind many aliases', () => `goal: &g ${'x'.repeat(MiB)}\ntasks: [${'*g, '.repeat(20)}]`, 'aliases'],
  [
    'a long text in the defaults',
    () => `defaults: { spec: ${'x'.repeat(MiB)} }\n${tasks(20)}`,
    'defaults in every task',
  ],
])('%s is refused', (_name, text, cause) => expect(refusalOf(() => read(text()))).toContain(cause));
