// GitHub, through its `gh` command.
import { codeOf, FleetError } from '../../errors.ts';
import { run } from '../../system/run.ts';
import { userEnvironment } from '../../vcs/git.ts';
import type { ForgeProvider, ForgeRepository, PullRequest } from '../forge.ts';

const TIMEOUT_MS = 300_000;

/** A GitHub Enterprise server can have any address, so gh decides whether it knows the repository. */
export const github: ForgeProvider = (repository) => ({
  async findOpen(branch) {
    const args = ['list', `--head=${branch}`, '--state=open', '--json=url,body,isCrossRepository'];
    const open = JSON.parse(await ghPr(repository, args)) as (PullRequest & { isCrossRepository: boolean })[];
    return open.find(({ isCrossRepository }) => !isCrossRepository);
  },
  create({ branch, base, title, body, draft }) {
    const args = ['create', `--head=${branch}`, `--base=${base}`, `--title=${title}`, '--body-file=-'];
    return ghPr(repository, draft ? [...args, '--draft'] : args, body);
  },
  update: ({ url, body }) => ghPr(repository, ['edit', url, '--body-file=-'], body),
});

async function ghPr(
  { path, address, hasOtherRemotes }: ForgeRepository,
  args: string[],
  input?: string,
): Promise<string> {
  // Among several remotes, gh by itself may pick another.
  const repository = hasOtherRemotes ? [`--repo=${address}`] : [];
  const env = { ...userEnvironment(), GH_REPO: '', GH_PROMPT_DISABLED: '1', CLICOLOR_FORCE: '', GH_FORCE_TTY: '' };
  const options = { cwd: path, env, input, allow: [1, 4], timeout: TIMEOUT_MS };
  const { code, stdout, stderr } = await run('gh', ['pr', ...args, ...repository], options).catch((error: unknown) => {
    if (codeOf(error) !== 'ENOENT') throw error;
    throw new FleetError(
      "fleet pr needs GitHub's command, gh, which is not on PATH.",
      'Install it, then: gh auth login',
    );
  });
  if (code !== 0) throw new FleetError(`gh pr ${args[0]} failed: ${stderr.trim()}`, 'Check your login: gh auth status');
  return stdout.trim();
}
