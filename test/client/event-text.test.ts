import { withWaves } from '../../lib/client/status/wave-gates.ts';
import { sentenceFor } from '../../lib/client/text/events.ts';
import { gist } from '../../lib/client/text/gist.ts';
import { clockTime, withLocalTimes } from '../../lib/client/text/units.ts';

test('a wave gate gets its wave once that starts, and a culprit only for a red that counted', () => {
  const gate = (task, commit, red) => ({ type: 'gate_ran', purpose: 'wave', task, commit, red, ms: 0 });
  const events = [
    { type: 'wave_started', wave: 1, tasks: ['a', 'b'] },
    gate('c', 'ahead', 'test'),
    ...[gate('b', 'red', 'test'), gate('b', 'flaky', 'test'), { type: 'gate_flaky', commit: 'flaky' }],
    ...[
      { type: 'reconcile_demotion', task: 'a', trigger: 'bisect' },
      { type: 'wave_ended', wave: 1 },
    ],
    ...[{ type: 'wave_started', wave: 2, tasks: ['c'] }, gate('c', 'again', 'lint'), gate('d', 'later', 'test')],
  ];
  const gates = withWaves(withWaves(events)).filter(({ type }) => type === 'gate_ran');
  expect(gates.map((each) => sentenceFor(each).replace(' (0.0s)', ''))).toEqual([
    'gate of wave 2: test is red',
    'gate of wave 1: test is red, and bisect blames a',
    'gate of wave 1: test is red',
    'gate of wave 2: lint is red',
    'wave gate on later: test is red',
  ]);
});

test('the gist of a failure has what failed and the end of its output, and is never too long', () => {
  const reason = `test failed\n${'ok\n'.repeat(100)}Error: no tax\n\n`;
  expect(gist(reason, 33)).toBe('test failed … ok ok Error: no tax');
  expect(gist('one\ntwo', 80)).toBe('one two');
  for (let max = 0; max < 60; max++) expect(gist(reason, max).length).toBeLessThanOrEqual(max);
});

test('a time has as much of its date as it needs', () => {
  const now = new Date(2030, 5, 7, 23, 59).getTime();
  const at = (...day) => clockTime(new Date(...day, 8, 30).getTime(), now);
  expect([at(2030, 5, 7), at(2030, 5, 8), at(2029, 5, 7)]).toEqual([
    '08:30:00',
    'Jun 8 08:30:00',
    'Jun 7 2029 08:30:00',
  ]);
});

test("Fleet's own deadlines are given in local time, and other timestamps stay", () => {
  const at = new Date(2020, 0, 2, 3, 4, 5).toISOString();
  for (const phrase of ['a takes its default at ', 'pi has reached its usage limit, until ', 'Which?\nAt '])
    expect(withLocalTimes(phrase + at)).toBe(`${phrase}Jan 2 2020 03:04:05`);
  expect(withLocalTimes(`expected ${at}`)).toBe(`expected ${at}`);
});
