import { AcpMeter } from '../../../lib/agents/acp/meter.ts';
import { folder } from '../../sandbox/world.ts';

function meterOf(records, session?) {
  const spent = [];
  return { spent, meter: new AcpMeter({ records, session, report: ({ usage }) => spent.push(usage) }, true) };
}
const costing = (amount) => ({ used: 1, size: 2, cost: { amount, currency: 'USD' } });

test("thinking is counted, whether or not the program's total holds it", () => {
  for (const totalTokens of [110, 610]) {
    const { meter, spent } = meterOf(folder());
    meter.call(110);
    meter.finish({ inputTokens: 100, outputTokens: 10, thoughtTokens: 500, totalTokens });
    expect(spent.map(({ tokens }) => tokens)).toEqual([110, 500]);
  }
});

test('the cost of a lost session does not hide that of the next', () => {
  const records = folder();
  meterOf(records).meter.update(costing(5));
  meterOf(records);
  const { meter, spent } = meterOf(records, 'next');
  meter.update(costing(2));
  expect(spent).toEqual([{ tokens: 0, usd: 2 }]);
});
