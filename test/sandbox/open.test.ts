import { chosenKind, openSandbox } from '../../lib/sandbox/open.ts';
import { builtFile } from '../../lib/system/package.ts';
import { run } from '../../lib/system/run.ts';
import { ensureTool } from '../../lib/tools/ensure.ts';
import { asOnMac, sandboxSpec } from './world.ts';

test('auto isolates', async () => {
  const sandbox = await openSandbox('auto', { userEnv: process.env, hidden: [] });
  expect(sandbox.inside(sandboxSpec()).workspace).toBe('/fleet/workspace');
});

test('seatbelt is refused where there is none', async () => {
  await expect(openSandbox('seatbelt', { userEnv: process.env, hidden: [] })).rejects.toThrow('only on macOS');
});

test('on macOS auto is seatbelt, unless the config names an image', async () => {
  const chosen = await asOnMac(() => [undefined, 'dev'].map((image) => chosenKind('auto', image)));
  expect(chosen).toEqual(['seatbelt', 'container']);
});

test('where namespaces are not allowed, auto fails with the cause and a fix', async () => {
  const code = `
    import { openSandbox } from ${JSON.stringify(builtFile('lib/sandbox/open.js'))};
    await openSandbox('auto', { userEnv: process.env, hidden: [] })
      .catch(({ name, message, hint }) => console.log(JSON.stringify({ name, message, hint })));`;
  const restricted = ['--dev-bind', '/', '/', '--unshare-user', '--disable-userns', '--cap-drop', 'ALL'];
  const { stdout } = await run(await ensureTool('bwrap'), [...restricted, process.execPath, '--input-type=module'], {
    input: code,
  });
  expect(JSON.parse(stdout)).toEqual({
    name: 'FleetError',
    message: expect.stringMatching(/^The sandbox cannot start on this machine: bwrap: .*namespace/),
    hint: expect.stringMatching(/sudo|fleet\.yaml/),
  });
});
