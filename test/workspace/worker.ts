// An epic's activities, called directly: real git, jj and sandbox, with no supervisor.
import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { agentActivities } from '../../activities/agent.ts';
import { gateActivities } from '../../activities/gates.ts';
import { WorkerContext } from '../../lib/steps/worker-context.ts';
import { readSettings } from '../../lib/client/input-files.ts';
import { Root } from '../../lib/root/root.ts';
import { storeScript } from '../../lib/root/specs.ts';

export async function openWorker(project) {
  const root = new Root(join(project.folder, 'root'));
  const worker = new WorkerContext(root, project.fleet.env);
  const settings = await root.blobs.put(JSON.stringify(await readSettings(project.repo)));
  const base = project.git('rev-parse', 'HEAD');
  const job = { instanceId: 'p', settings, userCommit: base, folder: 'job' };
  const resources = await worker.resources(job);
  await resources.repository.fetch(resources.checkout, base);
  let steps = 0;
  const request = (commit) => ({ step: { ...job, name: String(++steps) }, commit, since: base, message: 'Fixed' });
  const gates = gateActivities(worker);

  return {
    base,
    resources,
    read: (commit, path) => resources.repository.git.line('show', `${commit}:${path}`),
    changed: (commit) => resources.repository.changedFiles(base, commit),
    /** Runs a script where an agent would, and commits what it wrote. */
    edit: (script, { on = base, edits = undefined, scope = [] } = {}) =>
      resources.pool.use({ ...worker.settings(job), ...request(on) }, async (pooled) => {
        await pooled.checkout(on);
        if (edits) await pooled.workspace.restore(edits);
        execFileSync('sh', ['-ec', script], { cwd: pooled.workspace.path, env: project.fleet.env, stdio: 'pipe' });
        return pooled.commit('Edit', scope);
      }),
    /** Runs the scripted agent on the base, as a node's turn. */
    turn: async (rules) => {
      const promptInput = { kind: 'node', charter: await root.blobs.put('Work.') };
      const turn = { step: request(base).step, agent: 'worker', promptInput, identity: {}, base, messages: [] };
      return agentActivities(worker, 1).runAgentTurn({ ...turn, commitMessage: 'Turn' }, rules);
    },
    /** Each of these answers with the reason for a red result. */
    test: async (commit) => (await gates.runGate('test', request(commit))).red?.reason,
    cold: async (commit) => (await gates.runColdGates({ ...request(commit), checks: [] })).at(-1).failure,
    /** Runs check scripts on the base. */
    checks: async (...scripts) => {
      const named = scripts.map(async (script) => ({ name: 'check', script: await storeScript(root.blobs, script) }));
      return gates.runChecks(request(base), await Promise.all(named));
    },
    relock: (commit) => gates.updateLockfiles(request(commit)),
  };
}
