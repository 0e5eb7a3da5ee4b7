import { dirname } from 'node:path';
import { declaredMembers } from '../../lib/protection/gates/packages.ts';

const foldersOf = (manifests: string) => manifests.split(' ').map(dirname);

describe.each([
  {
    file: 'package.json',
    text: '{ "workspaces": ["./packages/*", "tools/cli/", "!packages/old"] }',
    yes: 'packages/a/package.json packages/[id]/package.json tools/cli/package.json',
    no: 'packages/old/package.json packages/a/fixture/package.json',
  },
  {
    file: 'package.json',
    text: '{ "workspaces": { "packages": ["apps/*"], "nohoist": ["x"] } }',
    yes: 'apps/web/package.json',
    no: 'x/package.json',
  },
  {
    file: 'pnpm-workspace.yaml',
    text: "packages:\n  - .\n  - 'libs/**'\n  - '!**/test/**'\n",
    yes: 'libs/a/package.json libs/a/b/package.json',
    no: 'libs/a/test/x/package.json docs/package.json',
  },
])('members declared by $file', ({ file, text, yes, no }) => {
  test.each([
    ['as written', text],
    ['with a byte-order mark and CRLF', `\uFEFF${text.replaceAll('\n', '\r\n')}`],
  ])('%s', (_, saved) => {
    expect(declaredMembers(file, saved, foldersOf(`${yes} ${no}`))).toEqual(foldersOf(yes));
    expect(declaredMembers(`a/${file}`, saved, foldersOf(yes))).toEqual([]);
  });
});

test.each(['', '{ "workspaces": ["a"', 'null', '{ "workspaces": 7, "packages": 7 }', '{ "workspaces": ["", "!"] }'])(
  'the text %j declares no members',
  (text) => {
    for (const file of ['package.json', 'pnpm-workspace.yaml'])
      expect(declaredMembers(file, text, ['', 'a'])).toEqual([]);
  },
);
