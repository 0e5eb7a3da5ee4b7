// A forge on this machine, for the real gh or glab, beside the bare repository that it hosts.
import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdirSync, mkdtempSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { homedir, tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { getRequestListener } from '@hono/node-server';
import { Hono } from 'hono';
import YAML from 'yaml';
import { removeTree } from '../../../lib/system/remove-tree.ts';
import { github } from './github.ts';
import { gitlab } from './gitlab.ts';
import { ForgeState, PROJECT } from './state.ts';

const APIS = { github, gitlab };

export const FORGE_KINDS = Object.keys(APIS);

export function glabFolder() {
  const prefix = join(process.env.XDG_CACHE_HOME || join(homedir(), '.cache'), 'fleet-ci/glab');
  if (existsSync(join(prefix, 'bin/glab'))) return join(prefix, 'bin');
  throw new Error(`These tests need glab: micromamba create -y -p ${prefix} -c conda-forge glab`);
}

/** A `ForgeState`, with `env` for the clients, `address`, `addRemote` and `stop`. */
export async function startForge(kind) {
  const { host, routes, refusal, listenOn, settings } = APIS[kind];
  const folder = mkdtempSync(join(tmpdir(), 'forge-'));
  const state = new ForgeState(folder);
  const api = routes(state);
  const app = new Hono().all('*', async (c) => {
    state.requests.push(`${c.req.method} ${c.req.path}`);
    // An answer that comes before the request has been read can break the client's pipe.
    await c.req.raw.clone().arrayBuffer();
    if (state.isDown) return c.text('Bad Gateway', 502);
    return refusal(c, state) ?? api.fetch(c.req.raw);
  });
  const server = createServer(getRequestListener(app.fetch, { overrideGlobalObjects: false }));
  await once(server.listen(listenOn(folder)), 'listening');

  const write = (name, text) => {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), text, { mode: 0o600 });
  };
  for (const [name, value] of Object.entries(settings(server.address()))) write(name, YAML.stringify(value));
  // In place of ssh, it runs git's command in the folder of the bare repository.
  write('ssh', 'cd "$(dirname "$0")" && exec git shell -c "$2"\n');
  const ssh = `sh ${join(folder, 'ssh')}`;
  const address = `git@${host}:${PROJECT}.git`;

  return Object.assign(state, {
    host,
    address,
    env: {
      PATH: `${glabFolder()}:${process.env.PATH}`,
      ...{ GH_CONFIG_DIR: join(folder, 'gh'), GH_NO_UPDATE_NOTIFIER: '1', GH_TELEMETRY: 'false' },
      ...{ GLAB_CONFIG_DIR: join(folder, 'glab'), GLAB_CHECK_UPDATE: 'false', GLAB_SEND_TELEMETRY: 'false' },
      ...{ GIT_SSH_COMMAND: ssh, GIT_SSH_VARIANT: 'simple' },
    },
    /** Lets a checkout fetch and push, also without `env`. It pushes nothing. */
    addRemote(checkout, name = 'origin') {
      const git = (...args) => execFileSync('git', args, { cwd: checkout });
      git('remote', 'add', name, address);
      git('config', 'core.sshCommand', ssh);
      git('config', 'ssh.variant', 'simple');
    },
    async stop() {
      server.closeAllConnections();
      await once(server.close(), 'close');
      await removeTree(folder);
    },
  });
}
