import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { layerBacker } from '../../../lib/sandbox/bwrap/overlays.ts';
import { openSandbox } from '../../../lib/sandbox/open.ts';
import { sandboxSpec, layer, output, read } from '../world.ts';

test('where no overlay works, layers are copies, and it is tried only once', async () => {
  let tries = 0;
  const back = layerBacker(async () => ++tries < 0);
  const layers = [layer({ file: 'one' }), layer({ file: 'two' })];
  const backings = await Promise.all(layers.map(back));
  expect(backings.map(({ folder, overlay }) => [overlay, read(folder, 'file')])).toEqual([
    [undefined, 'one'],
    [undefined, 'two'],
  ]);
  expect(tries).toBe(1);
});

test('a layer that began as a copy stays one', async () => {
  const deps = layer({ file: 'old' });
  await layerBacker(async () => false)(deps);
  const sandbox = await openSandbox('bwrap', { userEnv: process.env, hidden: [] });
  await output(sandbox, 'printf new >deps/file', sandboxSpec({ layers: { deps } }));
  expect([read(deps.scratch, 'copy/file'), read(deps.source, 'file')]).toEqual(['new', 'old']);
  expect(existsSync(join(deps.scratch, 'upper'))).toBe(false);
});
