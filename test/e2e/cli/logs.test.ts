import { join } from 'node:path';
import { Root } from '../../../lib/root/root.ts';
import { printable } from '../../../lib/text/format.ts';
import { useFleet, writeFiles } from '../../support/project.ts';
import { writeLargeEpic } from '../web/large-epic.ts';

const fleet = useFleet();
beforeAll(() => writeLargeEpic(fleet.root, 'port', 4));

const LINES = '\x1b[32m✓\x1b[0m 語 passed \x1b]0;a title\x07\u009b2J\u202e\r\n'.repeat(20_000);
const BLANK = ' \n\x1b[0m\n'.repeat(20_000);

test.each([
  ['many lines', LINES],
  ['one long line', LINES.replaceAll('\n', '')],
  ['long blank stretches', `${BLANK}first${BLANK}last${BLANK}`],
  ['only blanks', BLANK],
  ['bytes that are not UTF-8', Buffer.from('a\x9b2J\xff\n'.repeat(20_000), 'latin1')],
])('a log of %s is printed whole, and as text', async (_name, content) => {
  const [{ instanceId }] = (await fleet.status()).epics;
  writeFiles(new Root(fleet.root).job({ instanceId, folder: join('tasks', 't3', '1') }), { '1-test.log': content });
  const { stdout } = await fleet.exec(['logs', 'port', 't3']);
  expect(stdout).toBe(`── tasks/t3/1/1-test\n${printable(String(content))}`.trimEnd());
});
