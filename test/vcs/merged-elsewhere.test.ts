import { Git } from '../../lib/vcs/git.ts';
import { newestMerged } from '../../lib/vcs/merged-elsewhere.ts';
import { useFleet } from '../support/project.ts';

const fleet = useFleet();

function repository() {
  const project = fleet.project();
  project.git('branch', 'epic');
  const on = (branch, files, ...command) => {
    project.git('switch', '--quiet', branch);
    if (command.length > 0) project.git(...command);
    return project.commit(files, `Work on ${branch}`);
  };
  const squash = (commit) => on('main', {}, 'merge', '--squash', commit);
  const newest = () => newestMerged(new Git(project.repo, fleet.env), 'epic', 'main');
  return { on, squash, newest };
}

test('a base with work of its own in the same file has taken nothing in', async () => {
  const { on, newest } = repository();
  on('epic', { a: 'ours' });
  on('main', { a: 'theirs' });
  expect(await newest()).toBeUndefined();
});

test('it is the last commit of a squash, whatever both sides did next', async () => {
  const { on, squash, newest } = repository();
  on('epic', { a: '1' });
  const second = on('epic', { 'b\nc': '1' });
  squash(second);
  on('epic', { a: '2' });
  on('main', { a: '3' });
  expect(await newest()).toBe(second);
});

test('a commit that undoes squashed work is not merged, until it is squashed too', async () => {
  const { on, squash, newest } = repository();
  on('epic', { a: '1' });
  const second = on('epic', { b: '1' });
  squash(second);
  const undone = on('epic', {}, 'rm', 'a');
  expect(await newest()).toBe(second);
  on('main', {}, 'rm', 'a');
  expect(await newest()).toBe(undone);
});

test('a second squash is found after the first has been merged back', async () => {
  const { on, squash, newest } = repository();
  squash(on('epic', { a: '1' }));
  on('epic', {}, 'merge', '--no-commit', 'main');
  const second = on('epic', { b: '1' });
  squash(second);
  on('epic', { b: '2' });
  expect(await newest()).toBe(second);
});
