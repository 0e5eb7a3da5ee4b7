// The lines of docs/mcp.md, run in a fresh home, and then each real program as the server's client.
import { appendFileSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, join } from 'node:path';
import { execa } from 'execa';
import { builtFile, packageFile } from '../../../lib/system/package.ts';
import { say, startModelServer } from '../../support/model-server.ts';
import { answer, useFleet } from '../../support/project.ts';
import { programOf, realAgent } from '../../support/real-agents.ts';

const fleet = useFleet({ XDG_CACHE_HOME: process.env.XDG_CACHE_HOME || join(homedir(), '.cache') });
const page = readFileSync(packageFile('docs/mcp.md'), 'utf8');

const PROGRAMS = {
  claude: {
    args: ['--print', 'Hand it to Fleet.', '--allowedTools', 'mcp__fleet'],
    call: (name) => ({ tool: `mcp__fleet__${name}` }),
  },
  codex: {
    args: [
      ...['exec', '--disable', 'plugins', '--disable', 'apps', '--config', 'analytics.enabled=false'],
      'Hand it to Fleet.',
    ],
    call: (name) => ({ tool: name, namespace: 'mcp__fleet' }),
  },
};

test.each(['claude', 'codex'])('%s starts an epic, and learns that the person must approve it', async (name) => {
  const project = fleet.project({
    scripts: { frame: answer({ summary: 'Greet them.', scope: 'One file.', risks: [], approach: 'Write it.' }) },
  });
  const { args, call } = PROGRAMS[name];
  const calls = [
    { ...call('start'), input: { goal: 'Greet the user', name: project.name } },
    { ...call('wait'), input: { epic: project.name } },
  ];
  const server = await startModelServer(({ results }) =>
    results.length < calls.length ? { kind: 'answer', answer: calls[results.length] } : say(results.join('\n')),
  );
  const [home, bin] = ['home', 'bin'].map((folder) => join(project.folder, folder));
  for (const folder of [home, bin]) mkdirSync(folder);
  writeFileSync(join(bin, 'fleet'), `#!/bin/sh\nexec '${process.execPath}' '${builtFile('cli/main.js')}' "$@"`, {
    mode: 0o755,
  });
  const { PATH, FLEET_ROOT, XDG_CACHE_HOME } = fleet.env;
  const env = {
    ...realAgent(name, server, home).env,
    ...{ PATH: `${bin}:${dirname(programOf(name))}:${PATH}`, FLEET_ROOT, XDG_CACHE_HOME },
    CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1',
  };
  const run = execa({ cwd: project.repo, env, extendEnv: false, stdin: 'ignore', timeout: 120_000 });
  try {
    await run('sh', ['-c', new RegExp(`^${name} mcp add .*`, 'm').exec(page)[0]]);
    if (name === 'codex')
      appendFileSync(join(home, '.codex/config.toml'), 'env_vars = ["FLEET_ROOT", "XDG_CACHE_HOME"]\n');
    const { stdout } = await run(programOf(name), args);
    expect(stdout).toMatch(new RegExp(`do not run it yourself[^]*Greet them[^]*Next: fleet approve ${project.name}`));
  } finally {
    await server.close();
  }
  expect((await project.epic()).state).toBe('awaiting_approval');
});
