import { Totals } from '../../workers/temporal/metrics-server.ts';

test('counters and histograms add up, a gauge keeps its last value, and labels stay text', () => {
  const totals = new Totals();
  const add = (kind, name, value, attributes = {}) => totals.add({ metric: { kind, name }, value, attributes });
  for (const value of [2, 20]) {
    add('counter', 'calls', value, { b: 'say "a\\b"\n', a: 1 });
    add('gauge', 'open', value);
    add('histogram', 'gate_seconds', value);
  }
  add('counter', 'calls', 1);
  expect(totals.render().split('\n')).toEqual(
    expect.arrayContaining([
      '# TYPE calls counter',
      String.raw`calls{a="1",b="say \"a\\b\"\n"} 22`,
      'calls{} 1',
      'open{} 20',
      ...['1"} 0', '3"} 1', '30"} 2', '+Inf"} 2'].map((end) => `gate_seconds_bucket{le="${end}`),
      'gate_seconds_sum{} 22',
      'gate_seconds_count{} 2',
    ]),
  );
});
