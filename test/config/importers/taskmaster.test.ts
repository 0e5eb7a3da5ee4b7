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
