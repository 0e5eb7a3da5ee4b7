import { copyFileSync, cpSync, mkdtempSync, realpathSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { stringify } from 'yaml';
import { FleetError } from '../../lib/errors.ts';
import { openSandbox } from '../../lib/sandbox/open.ts';
import { builtFile, packageFile } from '../../lib/system/package.ts';
import { ensureTools } from '../../lib/tools/ensure.ts';
import { Git, privateEnvironment } from '../../lib/vcs/git.ts';
import { inform } from '../output.ts';

export interface Sample {
  repo: string;
  root: string;
}

const REVIEWERS = ['script-a', 'script-b', 'script-c'];

/** A small git repository with real tests, and a fleet.yaml whose agents are all one script. */
export async function createSample(): Promise<Sample> {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), 'fleet-demo-')));
  const [repo, script] = [join(folder, 'till'), join(folder, 'script')];
  cpSync(packageFile('cli/demo/files'), script, { recursive: true });
  cpSync(join(script, 'project'), repo, { recursive: true });
  copyFileSync(builtFile('cli/demo/agent.js'), join(script, 'agent.mjs'));

  const agent = (name: string): [string, object] => [
    name,
    { driver: 'command', command: ['node', join(script, 'agent.mjs'), script], family: name },
  ];
  const config = {
    gates: { test: 'node --test --test-reporter=dot' },
    agents: Object.fromEntries(['script', ...REVIEWERS].map(agent)),
    review: { reviewers: REVIEWERS },
    waves: { concurrency: 5, size: 5 },
    sandbox: { kind: await sandboxKind(), read: [script] },
  };
  writeFileSync(join(repo, 'fleet.yaml'), stringify(config));

  const git = new Git(repo, privateEnvironment(folder));
  await git.run(['init', '--quiet', '--initial-branch=main']);
  const settings = { 'user.name': 'Fleet demo', 'user.email': 'demo@localhost', 'commit.gpgSign': 'false' };
  for (const setting of Object.entries(settings)) await git.run(['config', ...setting]);
  await git.run(['add', '--all']);
  await git.run(['commit', '--quiet', '--message', 'Add up a cart']);
  return { repo, root: join(folder, 'root') };
}

/** Only Fleet's own script runs here, so the demo alone may go on where there is no sandbox. */
async function sandboxKind(): Promise<'auto' | 'none'> {
  try {
    if (process.platform === 'linux') await ensureTools(['bwrap'], { progress: inform });
    await openSandbox('auto', { userEnv: process.env, hidden: [] });
    return 'auto';
  } catch (error) {
    if (!(error instanceof FleetError)) throw error;
    inform(`The demo's script runs without a sandbox. Before you use real agents, see: fleet doctor\n${error.message}`);
    return 'none';
  }
}
