import { execFileSync } from 'node:child_process';
import { mkdirSync, readdirSync, readFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { keepEvidence } from '../../../lib/agents/turn/evidence.ts';
import { Root } from '../../../lib/root/root.ts';
import { inTempFolder } from '../../../lib/system/remove-tree.ts';

/** The files that are kept after this script has run as the verifier. `../private` is outside its workspace. */
const keptAfter = (script) =>
  inTempFolder(join(tmpdir(), 'fleet-test-'), async (folder) => {
    const [root, step, path] = [
      new Root(join(folder, 'root')),
      { instanceId: 'e', folder: 'verify/1' },
      join(folder, 'tree'),
    ];
    mkdirSync(path);
    execFileSync('sh', ['-ec', `mkdir ../private; echo private >../private/file; ${script}`], { cwd: path });
    keepEvidence({ worker: { root }, step }, { workspace: { path } }, ['a-long-dummy-key']);
    const kept = root.job(step, 'evidence');
    return Object.fromEntries(readdirSync(kept).map((name) => [name, readFileSync(join(kept, name), 'latin1')]));
  });

test('plain files are kept byte for byte, without secrets, and within the limit', async () => {
  const kept = await keptAfter(`mkdir fleet-evidence; cd fleet-evidence
    printf '\\211PNG\\377' >page.png; echo key=a-long-dummy-key >log
    truncate -s 51M large; mkfifo pipe; ln -s ../../private/file link`);
  expect(kept).toEqual({ 'page.png': '\x89PNG\xff', log: expect.stringMatching(/^key=(?!a-long)/) });
});

test('a link in place of the folder is not followed', async () => {
  expect(await keptAfter('ln -s ../private fleet-evidence')).toEqual({});
});
