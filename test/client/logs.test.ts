import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { readLogs } from '../../lib/client/history/logs.ts';
import { Root } from '../../lib/root/root.ts';
import { tail } from '../../lib/text/format.ts';
import { writeFiles } from '../support/project.ts';

const root = new Root(mkdtempSync(join(tmpdir(), 'fleet-logs-')));
afterAll(() => rmSync(root.path, { recursive: true }));

test.each(['', 'plain\n', 'é', '語', '😀', 'a😀語\n'])('the end of a log of %j is that of the whole log', (piece) => {
  const text = piece.repeat(20);
  writeFiles(root.job({ instanceId: 'e', folder: '' }), { '1-test.log': text });
  for (const lastChars of [2, 7, 19, 20, 21, 39, 40, 500, Infinity])
    expect(readLogs({ root }, 'e', { lastChars })).toEqual([{ step: '1-test', text: tail(text, lastChars) }]);
});
