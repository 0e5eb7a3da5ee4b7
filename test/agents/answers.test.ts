import { mkdtempSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { answerParsers } from '../../lib/agents/answers.ts';
import { Blobs } from '../../lib/root/blobs.ts';
import { removeTree } from '../../lib/system/remove-tree.ts';

const folder = mkdtempSync(join(tmpdir(), 'fleet-test-'));
afterAll(() => removeTree(folder));
const blobs = new Blobs(folder);
const parse = async (parser, answer) => answerParsers(blobs)[parser](await blobs.put(JSON.stringify(answer)));

const FRAMING = { summary: 'Do it.', scope: '', risks: [], approach: '' };
const withRepro = (repro) =>
  parse('parseFindings', { findings: [{ title: 'Wrong', file: 'a', detail: 'Seen.', repro }] });

test("a framing names a check's script, and holds none of it", async () => {
  const { value } = await parse('parseFraming', {
    ...FRAMING,
    checks: [{ id: 'a', about: 'It holds.', run: 'heron', hidden: true }],
  });
  expect(JSON.stringify(value)).not.toContain('heron');
  expect(blobs.json(value.checks[0].script)).toEqual({ run: 'heron', hidden: true });
});

test('a framing with a bad check goes back with the cause', async () => {
  const answer = await parse('parseFraming', { ...FRAMING, checks: [{ id: 'a', about: 'It holds.' }] });
  expect(answer).toEqual({ ok: false, error: expect.stringContaining('run is required') });
});

test.each([undefined, null, '', ' '])('the repro %j is none', async (repro) => {
  expect((await withRepro(repro)).value.findings[0].repro).toBeUndefined();
});

test.each([false, 'true\0'])('the repro %j goes back, and is never run', async (repro) => {
  expect(await withRepro(repro)).toEqual({ ok: false, error: expect.stringContaining('repro') });
});

test("an architect's title, which becomes a commit's subject, closes no issue", async () => {
  const tasks = [{ id: 'a', title: '#11: Fix #12', spec: 'Do it.', mode: 'auto' }];
  const grant = { mayTouch: [], maxFiles: 50, agents: [] };
  const { value } = await answerParsers(blobs).parseTaskTree(await blobs.put(JSON.stringify({ tasks })), grant);
  expect(value[0].title).toBe('\u200b#11: Fix \u200b#12');
});
