// A project whose remote is on a loopback forge, and a colleague with a clone of their own.
import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { startForge } from '../../support/forges/server.ts';
import { eventually, useFleet, writeFiles } from '../../support/project.ts';

/** Call it at the top of a test file. @returns What makes such a project. */
export function useForgeProjects() {
  const fleet = useFleet();
  let made;
  afterEach(async () => {
    // A followed epic would go on asking the next test's forge.
    await made.project.exec('pr', made.project.name, '--unfollow');
    await made.forge.stop();
  });

  return async (kind, options) => {
    const forge = await startForge(kind);
    Object.assign(fleet.env, forge.env);
    const project = fleet.project(options);
    forge.addRemote(project.repo);
    project.git('push', '--quiet', 'origin', 'main');

    const clone = join(project.folder, 'colleague');
    project.git('clone', '--quiet', forge.bare, clone);
    const identity = ['-c', 'user.name=Colleague', '-c', 'user.email=colleague@example.invalid'];
    const git = (...args) =>
      execFileSync('git', [...identity, ...args], { cwd: clone, env: fleet.env, encoding: 'utf8' }).trim();
    /** Commits on top of `from`, and forces the branch there. */
    const colleaguePushes = (branch, files, from = branch) => {
      git('fetch', '--quiet');
      git('switch', '--quiet', '--detach', `origin/${from}`);
      writeFiles(clone, files);
      git('add', '--all');
      git('commit', '--quiet', '--message', 'Work of a colleague');
      git('push', '--quiet', '--force', 'origin', `HEAD:refs/heads/${branch}`);
      return git('rev-parse', 'HEAD');
    };

    const pushedFiles = () => forge.git('ls-tree', '--name-only', project.branch).split('\n');
    const pushed = (file) => eventually(`${file} to be pushed`, () => pushedFiles().includes(file));
    const told = async () =>
      (await project.events('pull_request_waits')).map(({ reason, next }) => `${reason}\n${next}`);
    const toldOf = (text) => eventually(text, async () => (await told()).find((each) => each.includes(text)));
    /** Waits until the pull request has been read so many more times. */
    const polled = (times = 2) => {
      const reads = () => forge.requests.filter((each) => /^GET .*\/(pulls|merge_requests)\/1$/.test(each)).length;
      const wanted = reads() + times;
      return eventually('more rounds', () => reads() >= wanted);
    };
    /** Waits until the pull request describes the head as finished. Fleet then has no push left to make. */
    const settled = () =>
      eventually('the last push', () => {
        const { body } = forge.pull;
        const head = project.git('rev-parse', project.branch).slice(0, 8);
        return body.includes(`Its head, ${head},`) && !body.includes('It is not finished');
      });
    return (made = { fleet, forge, project, colleaguePushes, pushedFiles, pushed, told, toldOf, polled, settled });
  };
}
