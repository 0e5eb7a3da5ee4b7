import { refusalOf } from '../refusal.ts';
import { read, sample } from './reading.ts';

const { master } = JSON.parse(sample('tasks.json'));

test('numbers, strings and dotted ids all find their task, and finished work stays finished', () => {
  const { needs, claimable, task, why } = read(sample('tasks.json'));
  expect(needs).toEqual({ 2: ['1'], 2.2: ['2.1'], 2.3: ['2.2', '1.1'], 3: ['2.3'], 5: ['1'], 6: ['1'] });
  expect(claimable).toEqual(['2.2', '6']);
  expect([task['1.1'].state, task['4'].state]).toEqual(['done', 'dropped']);
  expect(why).toEqual({ 5: 'its status is "deferred"' });
  expect(task['2.2'].spec).toMatch(/Add the index[^]*Ignore accents[^]*Search for creme/);
});

test('a file from before tags reads the same', () => expect(read(master).plan).toEqual(read({ master }).plan));

test('of several tags, one must be chosen', () => {
  const tags = { master, empty: { tasks: [] }, mobile: { tasks: [{ id: 1, title: 'App', details: 'Make it.' }] } };
  expect(refusalOf(() => read(tags))).toContain('the file has master, mobile');
  expect(refusalOf(() => read(tags, { tag: 'mobil' }))).toContain('did you mean "mobile"?');
  expect(read(tags, { tag: 'mobile' })).toMatchObject({ plan: { name: 'mobile' }, claimable: ['1'] });
});

test('a bad value and broken JSON are placed', () => {
  const text = sample('tasks.json');
  expect(refusalOf(() => read(text.replace('"low"', '"lwo"')))).toContain('in: tasks[2].priority cannot be "lwo"');
  expect(refusalOf(() => read(text.replace('"high",', '"high"')))).toContain('in:10: this is not valid JSON');
});

const part = (id, rest = {}) => ({ id, title: `Part ${id}`, details: 'Do it.', ...rest });

test('a task whose id is repeated keeps its own subtasks, and what needs the id waits for both', () => {
  const subtasks = [part(1), part(2, { dependencies: [1] })];
  const { needs, task, notes } = read({
    tasks: [part(1, { subtasks }), part(1, { subtasks }), part(2, { dependencies: [1] })],
  });
  expect(needs).toEqual({ 1.2: ['1.1'], '1.2-2': ['1.1-2'], 2: ['1', '1-2'] });
  expect([task['1.1-2'].parent, notes.length]).toEqual(['1-2', 3]);
});

test('subtasks are read at any depth, and the open ones of a done task are reported', () => {
  const subtasks = [part(1, { subtasks: [part(1)] })];
  const { claimable, notes } = read({ tasks: [part(1, { subtasks }), part(2, { status: 'done', subtasks })] });
  expect(claimable).toEqual(['1.1.1']);
  expect(notes[0]).toMatch(/count as closed.*: 2\.1, 2\.1\.1\.$/);
});
