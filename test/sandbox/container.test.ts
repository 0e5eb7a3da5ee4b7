// What only a container has. The rest is in the suites that every kind of sandbox shares.
import { openSandbox } from '../../lib/sandbox/open.ts';
import { run } from '../../lib/system/run.ts';
import { Fleet } from '../support/project.ts';
import { optionsFor } from './world.ts';

test('an image that is not there is named, with the command that fetches it', async () => {
  const options = { ...(await optionsFor('container')), image: 'localhost/missing' };
  await expect(openSandbox('container', options)).rejects.toMatchObject({
    message: expect.stringContaining('podman does not have the image localhost/missing'),
    hint: expect.stringContaining('podman pull localhost/missing'),
  });
});

test('an epic runs in containers of its image, and leaves none', async () => {
  const { userEnv, image, engine } = await optionsFor('container');
  const { CONTAINERS_CONF, CONTAINERS_STORAGE_CONF } = userEnv;
  const fleet = new Fleet({ CONTAINERS_CONF, CONTAINERS_STORAGE_CONF });
  try {
    const project = fleet.project({
      tasks: [{ id: 'a', does: 'echo $FROM_IMAGE $(cat node_modules/lib) $(git log --format=%s) >a.txt' }],
      files: { '.gitignore': 'node_modules\n' },
      gates: { test: 'test "$FROM_IMAGE" = yes' },
      config: {
        setup: 'mkdir node_modules; echo installed >node_modules/lib',
        sandbox: { kind: 'container', image, engine },
      },
    });
    expect((await project.run()).state).toBe('awaiting_merge');
    expect(project.read('a.txt')).toBe('yes installed Start');
    expect((await run('podman', ['ps', '--all', '--quiet'], { env: userEnv })).stdout).toBe('');
  } finally {
    await fleet.remove();
  }
});
