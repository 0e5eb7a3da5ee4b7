import { execFileSync } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { countBaseAhead } from '../../lib/client/status/base-ahead.ts';
import { Root } from '../../lib/root/root.ts';
import { EMPTY_TREE, privateEnvironment } from '../../lib/vcs/git.ts';

const checkout = mkdtempSync(join(tmpdir(), 'fleet-ahead-'));
afterAll(() => rmSync(checkout, { recursive: true }));

const git = (...args) =>
  execFileSync('git', args, { cwd: checkout, env: privateEnvironment(checkout), encoding: 'utf8' }).trim();
let made = 0;
const commit = (...parents) =>
  git('commit-tree', EMPTY_TREE, '-m', `${++made}`, ...parents.flatMap((id) => ['-p', id]));

git('init', '--quiet');
const root = new Root(join(checkout, 'root'));
const settings = await root.blobs.put(JSON.stringify({ checkout }));
const epicOn = (branch, base, head) => ({ settings, base: { ref: `refs/heads/${branch}`, commit: base }, head });

test('epics that share a base are each counted as they are alone', async () => {
  const first = commit(commit());
  const second = commit(first);
  const merged = commit(commit(first));
  const tip = commit(commit(second), merged);
  git('branch', 'trunk', tip);
  git('branch', 'old', first);
  const expected = [
    [epicOn('trunk', tip, commit(tip)), 0],
    [epicOn('trunk', first, first), 5],
    [epicOn('trunk', second, commit(second)), 4],
    // Part of its work was merged by hand.
    [epicOn('trunk', first, commit(merged)), 3],
    // Its base was amended.
    [epicOn('trunk', commit(first), commit(first)), 5],
    // Their base was moved back.
    [epicOn('old', second, second), 0],
    [epicOn('old', tip, tip), 0],
    [epicOn('deleted', first, first), undefined],
    [epicOn('deleted', second, second), undefined],
  ];
  const together = await countBaseAhead(
    root,
    expected.map(([epic]) => epic),
  );
  for (const [epic, count] of expected) {
    const alone = await countBaseAhead(root, [epic]);
    expect([together.get(epic), alone.get(epic)]).toEqual([count, count]);
  }
});
