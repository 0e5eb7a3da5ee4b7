import { mergeCommits } from '../../lib/vcs/merge.ts';
import { useFleet } from '../support/project.ts';
import { openWorker } from '../workspace/worker.ts';

const project = useFleet().project({ files: { 'docs/NEWS': 'News\n' } });
const { resources, edit } = await openWorker(project);

test.each([
  ['there are none', 'true', ['docs/NEWS']],
  ['they are at the top', 'echo "NEWS merge=union" >.gitattributes', []],
  ['they are in a folder', 'echo "NEWS merge=union" >docs/.gitattributes', []],
  ['they convert their own file', 'printf "* text eol=crlf\\nNEWS merge=union\\n" >.gitattributes', []],
  ['they are a symlink', `echo "NEWS merge=union" >../rules; ln -s "$PWD/../rules" .gitattributes`, ['docs/NEWS']],
])('a merge goes by the attributes of its first commit, where %s', async (_, script, conflicts) => {
  const ours = await edit(`${script}; echo a >>docs/NEWS`);
  const theirs = await edit('echo b >>docs/NEWS');
  expect((await mergeCommits(resources.repository, ours.commit, theirs.commit)).conflicts).toEqual(conflicts);
});
