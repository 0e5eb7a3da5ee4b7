import { mkdtempSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { importFile } from '../../lib/client/plan-file.ts';
import { packageFile } from '../../lib/system/package.ts';

let folder;
beforeEach(() => {
  folder = mkdtempSync(join(tmpdir(), 'plan-documents-'));
  writeFileSync(join(folder, 'tasks.md'), '- [ ] 1.1 Lend');
});
afterEach(() => rmSync(folder, { recursive: true }));

test.each([
  ['kiro', 'Kiro', /SHALL refuse[^]*the table `loans`/, 'requirements.md, design.md'],
  ['openspec', 'OpenSpec', /queue for a book[^]*oldest first/, 'proposal.md, specs/holds/spec.md'],
])('the documents of %s are part of the goal', async (name, format, goal, names) =>
  expect(await importFile(packageFile(`test/fixtures/import/${name}/tasks.md`), {})).toMatchObject({
    format,
    plan: { goal: expect.stringMatching(goal) },
    notes: [`Every agent gets these files as part of the goal: ${names}.`],
  }),
);

test('links are not followed', async () => {
  writeFileSync(join(folder, 'proposal.md'), 'Why');
  symlinkSync(packageFile('test/fixtures/import/kiro/design.md'), join(folder, 'design.md'));
  symlinkSync(packageFile('test/fixtures/import/openspec/specs'), join(folder, 'specs'));
  const { plan } = await importFile(join(folder, 'tasks.md'), {});
  expect(plan.goal.match(/<document .*/g)).toEqual(['<document name="proposal.md">']);
});

test('a document that does not fit is named instead', async () => {
  writeFileSync(join(folder, 'requirements.md'), 'a'.repeat(200_000));
  writeFileSync(join(folder, 'design.md'), 'Small');
  const { plan, notes } = await importFile(join(folder, 'tasks.md'), {});
  expect(plan.goal).toMatch(/Also read \S+requirements\.md[^]*Small/);
  expect(notes).toContainEqual(expect.stringMatching(/too long.*: requirements\.md\.$/));
});
