import { useFleet } from '../support/project.ts';
import { openWorker } from './worker.ts';

const fleet = useFleet();

test('without mounts, a venv and what else setup made lead into the workspace that uses them', async () => {
  const setup = [
    'python3 -m venv --without-pip .venv',
    `echo "$PWD/src" >"$(echo .venv/lib/*/site-packages)/editable.pth"`,
    `printf '#!%s/.venv/bin/python\\nimport where; print(where.__file__)' "$PWD" >.venv/bin/where`,
    'chmod +x .venv/bin/where; mkdir build; pwd >build/source',
  ].join('\n');
  const project = fleet.project({
    config: { setup, sandbox: { kind: 'none' } },
    gates: { test: '[ "$(.venv/bin/where) $(cat build/source)" = "$PWD/src/where.py $PWD" ]' },
    files: { '.gitignore': '.venv\nbuild\n__pycache__\n', 'src/where.py': '' },
  });
  const { base, test, resources } = await openWorker(project);
  expect(await test(base)).toBeUndefined();
  expect(resources.pool.workspaces).toHaveLength(2);
});
