import { chmodSync } from 'node:fs';
import { join } from 'node:path';
import { privatePaths } from '../../lib/sandbox/system-mounts.ts';
import { folder } from './world.ts';

test('what other users could not read is private', () => {
  const etc = folder({
    passwd: '',
    shadow: '',
    'ssh/config': '',
    'ssh/key': '',
    'private/key': '',
    link: { link: 'x' },
  });
  const modes = { shadow: 0o640, ssh: 0o755, 'ssh/key': 0o600, private: 0o710 };
  for (const [name, mode] of Object.entries(modes)) chmodSync(join(etc, name), mode);
  expect(privatePaths(etc).sort()).toEqual(['private', 'shadow', 'ssh/key'].map((name) => join(etc, name)));
});
