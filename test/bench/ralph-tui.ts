// The same work under ralph-tui 0.11, where that and Bun are on PATH. It runs no suite and no sandbox, which favours it.
import { chmodSync, mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { stringify } from 'smol-toml';
import { findOnPath } from '../../lib/tools/find.ts';
import { writeFiles } from '../support/project.ts';
import { seconds, withProject } from './timing.ts';
import { scriptOf } from './workloads.ts';

/** It stands in for Kiro, whose plugin takes plain text. The prompt is only the task's id. */
const agentOf = ({ kit, notes }) => `#!/bin/sh
[ "$1" = -V ] && exec echo 1.0.0
NOTES=${notes}
read -r task
. "${kit}/$task"
echo '<promise>COMPLETE</promise>'
`;

/** Seconds until it has merged every task, or undefined where it is not installed. */
export async function timeRalphTui({ tasks, slots }) {
  const env = { PATH: process.env.PATH };
  const [[program], [bun]] = await Promise.all(['ralph-tui', 'bun'].map((name) => findOnPath(name, env)));
  if (!program || !bun) return undefined;
  return withProject({ tasks: tasks.map((task) => ({ id: task.id, does: scriptOf(task) })) }, async (project) => {
    const [home, agent, prompt, prd] = ['home', 'agent', 'prompt.hbs', 'prd.json'].map((name) =>
      join(project.folder, name),
    );
    const userStories = tasks.map(({ id, needs }) => ({ id, title: id, passes: false, dependsOn: needs }));
    writeFiles(project.folder, {
      agent: agentOf(project),
      'prompt.hbs': '{{taskId}}\n',
      'prd.json': JSON.stringify({ name: project.name, userStories }),
    });
    chmodSync(agent, 0o755);
    mkdirSync(home);
    const config = { configVersion: '2.1', agent: 'kiro', command: agent, autoCommit: true, iterationDelay: 0 };
    project.commit({ '.gitignore': '.ralph-tui\n', '.ralph-tui/config.toml': stringify(config) });

    const flags = ['--headless', '--no-setup', '--no-notify', '--no-sandbox', '--direct-merge'];
    const args = ['run', '--prd', prd, '--prompt', prompt, '--parallel', String(slots), ...flags];
    const options = { cwd: project.repo, env: { ...env, HOME: home }, extendEnv: false, stdin: 'ignore', all: true };
    let output;
    const elapsed = await seconds(async () => (output = (await execa(program, args, options)).all));
    const merged = project.files('HEAD');
    if (!tasks.every(({ id }) => merged.includes(id))) throw new Error(`ralph-tui left a task out:\n${output}`);
    return elapsed;
  });
}
