// The house rules of docs/architecture.md.
import { readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import ts from 'typescript';
import { packageFile } from '../lib/system/package.ts';

/** What each folder may import besides itself. `type:` allows only imports that leave no code behind. */
const TABLE = {
  workflows: [
    'lib/domain',
    'lib/globs',
    'lib/text',
    'lib/config/limits.ts',
    'lib/memo.ts',
    'type:lib',
    'type:activities',
  ],
  activities: ['lib'],
  workers: ['lib', 'activities', 'type:workflows'],
  lib: ['workers', 'activities', 'type:workflows'],
  cli: ['lib', 'workers'],
};

const sourcesIn = (folder) =>
  readdirSync(packageFile(folder), { recursive: true })
    .filter((path) => /\.tsx?$/.test(path))
    .map((path) => join(folder, path));
const read = (file) => readFileSync(packageFile(file), 'utf8');
const SOURCES = Object.keys(TABLE).flatMap(sourcesIn);

function importsOf(file) {
  const found = [];
  const add = ({ text }, kind) =>
    found.push({ target: text.startsWith('.') ? join(dirname(file), text) : text, isOurs: text.startsWith('.'), kind });
  (function visit(node) {
    if (node.moduleSpecifier) add(node.moduleSpecifier, (node.importClause ?? node).isTypeOnly ? 'type' : 'static');
    if (ts.isCallExpression(node) && node.expression.kind === ts.SyntaxKind.ImportKeyword)
      add(node.arguments[0], 'lazy');
    ts.forEachChild(node, visit);
  })(ts.createSourceFile(file, read(file), ts.ScriptTarget.Latest));
  return found;
}

const IMPORTS = new Map(SOURCES.map((file) => [file, importsOf(file)]));
const usersOf = (pattern) =>
  SOURCES.filter((file) => IMPORTS.get(file).some(({ target, kind }) => kind !== 'type' && pattern.test(target)));
const outside = (files, ...folders) => files.filter((file) => !folders.some((folder) => file.startsWith(folder)));

/** Everything that loading these files loads. */
function loadedBy(...files) {
  const loaded = new Set(files);
  for (const file of loaded)
    for (const { target, kind } of IMPORTS.get(file) ?? []) if (kind === 'static') loaded.add(target);
  return [...loaded];
}

test.each(Object.entries(TABLE))('%s imports only %j', (folder, allowed) => {
  const isAllowed = ({ target, kind }) =>
    [folder, ...allowed].some((entry) =>
      [`${target}`, `${kind}:${target}`].some((form) => `${form}/`.startsWith(`${entry}/`)),
    );
  const broken = sourcesIn(folder).flatMap((file) =>
    IMPORTS.get(file)
      .filter((each) => each.isOurs && !isAllowed(each))
      .map(({ target }) => `${file} imports ${target}`),
  );
  expect(broken).toEqual([]);
});

test('of the library, only the client reaches the workers', () => {
  const users = usersOf(/^(workers|activities|@temporalio)\//);
  expect(outside(users, 'workflows/', 'activities/', 'workers/', 'cli/', 'lib/client/')).toEqual([]);
});

test('the domain and the workflows touch nothing of the machine', () => {
  const loaded = loadedBy(...sourcesIn('workflows'), ...sourcesIn('lib/domain'));
  expect(loaded.filter((name) => name.startsWith('node:'))).toEqual([]);
});

test('no file imports itself, not even through types', () => {
  const inCycle = SOURCES.filter((file) => {
    const reached = new Set(IMPORTS.get(file).map(({ target }) => target));
    for (const each of reached) for (const { target } of IMPORTS.get(each) ?? []) reached.add(target);
    return reached.has(file);
  });
  expect(inCycle).toEqual([]);
});

test('no type name has two meanings', () => {
  const declared = SOURCES.flatMap((file) => [...read(file).matchAll(/^(?:export )?(?:interface|type|class) (\w+)/gm)]);
  const names = declared.map(([, name]) => name);
  expect(names.filter((name, index) => names.indexOf(name) !== index)).toEqual([]);
});

test('only the journal speaks SQL, and three modules start processes', () => {
  expect(
    SOURCES.filter(
      (file) => /@photostructure\/sqlite|openDatabase/.test(read(file)) && !file.startsWith('lib/journal/'),
    ),
  ).toEqual([]);
  expect(usersOf(/^(execa|node:child_process)$/)).toEqual([
    'lib/system/process.ts',
    'lib/system/run.ts',
    'lib/sandbox/none/orphans.ts',
  ]);
});

test('P2: nothing but `fleet merge` and the server of `fleet ui` can reach the code that moves a base', () => {
  expect(usersOf(/^lib\/client\/merge-into-base\.ts$/)).toEqual(['cli/commands/merge.ts', 'cli/web/actions.ts']);
  expect(usersOf(/^cli\/web\/actions\.ts$/)).toEqual(['cli/web/requests.ts']);
  expect(usersOf(/^cli\/web\/requests\.ts$/)).toEqual(['cli/web/server.ts']);
  expect(usersOf(/^cli\/web\/server\.ts$/)).toEqual(['cli/commands/ui.ts']);
  expect(usersOf(/^cli\/commands\/(merge|ui)\.ts$/)).toEqual(['cli/program.ts']);
});

test('the MCP server changes an epic only through what a person may delegate', () => {
  const own = [...sourcesIn('cli/mcp'), 'cli/commands/mcp.ts'];
  const looks = /^lib\/client\/((status|history|text)\/.*|context\.ts|lookup\.ts)$/;
  const imported = own.flatMap((file) => IMPORTS.get(file).filter(({ kind }) => kind !== 'type'));
  const others = imported
    .map(({ target }) => target)
    .filter((target) => /^(lib\/client|workers|cli\/(commands|web))\//.test(target));
  expect(others.filter((target) => !looks.test(target))).toEqual(['lib/client/delegated.ts']);
  expect(own.filter((file) => /\.client\(|addToOutbox/.test(read(file)))).toEqual([]);
  const decides = /(task-commands|check-commands|merge-into-base|pull-request\/publish|cli\/confirm)\.ts$/;
  expect(loadedBy(...own).filter((name) => decides.test(name))).toEqual([]);
});

test('fleet status loads nothing heavy', () => {
  const heavy = /^(@temporalio\/|@agentclientprotocol\/|@modelcontextprotocol\/|zod$|yaml$|execa$|workers\/)/;
  expect(loadedBy('cli/main.ts', 'cli/commands/status.ts').filter((name) => heavy.test(name))).toEqual([]);
});
