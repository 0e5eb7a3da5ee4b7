import { openForge } from '../../lib/forges/registry.ts';
import { startForge } from '../support/forges/server.ts';

export const NEW = { branch: 'fleet/a', base: 'main', title: 'Add a', body: 'It adds a.', draft: false };

export const repositoryOn = (server, { env, ...rest } = {}) => ({
  ...{ path: server.folder, address: server.address, ...rest },
  env: { ...server.env, HOME: server.folder, ...env },
});

/** For each test, a server with the branches of `NEW`, and Fleet's client for it. */
export function useForge(kind) {
  const now = {};
  beforeEach(async () => {
    const server = (now.server = await startForge(kind));
    now.push = (branch, ...parents) => {
      const tree = server.git('hash-object', '-t', 'tree', '-w', '/dev/null');
      const commit = server.git(
        'commit-tree',
        tree,
        '-m',
        `${branch} ${server.tip(branch)}`,
        ...parents.flatMap((each) => ['-p', each]),
      );
      server.git('update-ref', `refs/heads/${branch}`, commit);
      return commit;
    };
    now.push(NEW.branch, now.push(NEW.base));
    now.forge = await openForge(repositoryOn(server));
    now.failures = async (commit = server.pull.head) => {
      const logs = [];
      for (const job of await now.forge.failedJobs(1, commit)) logs.push([job.name, await now.forge.logOf(job)]);
      return logs;
    };
  });
  afterEach(() => now.server.stop());
  return now;
}
