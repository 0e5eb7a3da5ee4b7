import { existsSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { FleetError } from '../../lib/errors.ts';
import { isTaken } from '../../lib/system/safe-path.ts';
import { detectProject, type Project } from '../../lib/config/detect/detect.ts';
import { chain } from '../../lib/config/detect/project-commands.ts';
import { Checkout } from '../../lib/vcs/checkout.ts';
import { findCheckout } from '../../lib/root/root.ts';
import { ensureTool, requireGit } from '../../lib/tools/ensure.ts';
import { discoverAgents, type DiscoveredAgent } from '../../workers/agents.ts';
import { Interrupted, withTrial } from '../../lib/client/doctor/try-commands.ts';
import type { Context } from '../context.ts';
import { inform } from '../output.ts';
import { requireSandbox } from '../../lib/client/prerequisites.ts';
import { chooseAgents, FULL_QUORUM } from '../../lib/client/init/agent-roles.ts';
import { configOf, type ConfigDraft, NO_TEST, quorumNote, textOf } from '../../lib/client/init/config-draft.ts';
import { describeInit, type InitReport } from '../render/init.ts';
import { proveDraft } from '../../lib/client/init/try-config.ts';

interface InitOptions {
  test?: string;
  preCommit?: boolean;
  try: boolean;
  force?: boolean;
}

type TrialResult = Pick<InitReport, 'commit' | 'tried' | 'problems'>;

const untried = (...problems: TrialResult['problems']): TrialResult => ({ commit: null, tried: [], problems });
const TRY_AGAIN = 'fleet doctor --gates';

export async function init(context: Context, options: InitOptions): Promise<void> {
  const checkout = new Checkout(findCheckout());
  const file = join(checkout.path, 'fleet.yaml');
  if (isTaken(file) && !options.force)
    throw new FleetError(`${file} exists already.`, `Check it with ${TRY_AGAIN}, or replace it: fleet init --force`);
  await requireGit();

  const [project, found] = await Promise.all([detectProject(checkout.path), discoverAgents(process.env)]);
  const draft = draftFor(project, found, options);
  const { commit, tried, problems } = options.try ? await tryOut(context, checkout, draft, project) : untried();
  if (draft.commands.test === NO_TEST) {
    const hint = "Name it: fleet init --force --test 'COMMAND'";
    problems.push({ what: 'No command that runs tests was found, so the test gate fails.', hint });
  }
  const notes = [...agentNotes(draft, found), ...(await projectNotes(checkout, draft, project, commit))];
  writeFileSync(file, textOf(draft), { flag: options.force ? 'w' : 'wx' });

  const { members: agents, families } = draft.crew;
  const report = { file, kinds: project.kinds, agents, families, commit, tried, notes };
  context.report({ ...report, problems: [...problems, ...agentProblems(found)] }, describeInit);
  if (problems.length > 0) process.exitCode = 1;
}

function draftFor(project: Project, found: DiscoveredAgent[], options: InitOptions): ConfigDraft {
  const { setup, relock, gates, cache, preCommit } = project;
  if (options.preCommit && !preCommit)
    throw new FleetError('No pre-commit hook is committed in this repository.', 'Do without: fleet init');
  const hooked = preCommit && chain([gates.lint, preCommit]);
  const test = options.test ?? gates.test ?? NO_TEST;
  if (test.trim() === '') throw new FleetError('The test command is empty.');
  const draft = {
    commands: { setup, relock, ...gates, lint: options.preCommit ? hooked : gates.lint, test },
    offered: options.preCommit ? undefined : hooked,
    ...{ red: {}, cache, crew: chooseAgents(found) },
  };
  // Nothing is run or written that `fleet run` would refuse.
  configOf(draft);
  return draft;
}

/** What keeps the trial from running does not keep the file from being written. */
async function tryOut(
  context: Context,
  checkout: Checkout,
  draft: ConfigDraft,
  { gates }: Project,
): Promise<TrialResult> {
  try {
    const { commit } = await checkout.base(undefined);
    await requireSandbox(configOf(draft));
    await ensureTool('jj', { progress: inform });
    const results = await withTrial(context.root, { checkout: checkout.path, commit }, (tryCommand) =>
      proveDraft(draft, tryCommand, gates.lint),
    );
    const tried = results.map((result) => ({ ...result, kept: draft.commands[result.key] === result.command }));
    const problems = tried
      .filter(({ failure, kept }) => failure && kept)
      .map(({ key }) => ({
        what: `An epic cannot start while ${key} is red.`,
        hint: `Change it in fleet.yaml, or commit a repair. Then: ${TRY_AGAIN}`,
      }));
    return { commit: tried.length > 0 ? commit : null, tried, problems };
  } catch (error) {
    if (!(error instanceof FleetError) || error instanceof Interrupted) throw error;
    return untried({ what: error.message, hint: error.hint });
  }
}

function agentProblems(found: DiscoveredAgent[]): InitReport['problems'] {
  if (found.some(({ logins }) => logins.length > 0)) return [];
  const installed = found.filter(({ program }) => program);
  const hints = (installed.length > 0 ? installed : found).map(({ driver, hint }) => `${driver}: ${hint}`);
  const what = installed.length > 0 ? 'No agent has a login.' : 'No agent program is on PATH. One of these will do.';
  return [{ what, hint: [...hints, 'Then: fleet init --force'].join('\n') }];
}

function agentNotes({ crew }: ConfigDraft, found: DiscoveredAgent[]): string[] {
  const unreadable = found.flatMap(({ problem }) => problem ?? []);
  if (!crew.members[0].source) return unreadable;
  const idle = found.filter(({ program, logins, problem }) => program && !problem && logins.length === 0);
  return [
    ...(crew.families.length < FULL_QUORUM
      ? [`review.families is ${crew.families.length}. ${quorumNote(crew.families)}`]
      : []),
    ...idle.map(({ driver, hint }) => `${driver} is installed, and has no login. ${hint}`),
    ...unreadable,
  ];
}

async function projectNotes(
  { git, path }: Checkout,
  { offered }: ConfigDraft,
  { preCommit }: Project,
  commit: string | null,
): Promise<string[]> {
  const status = ['--no-optional-locks', 'status', '--porcelain', '--', '.', ':!fleet.yaml'];
  const isEdited = commit !== null && existsSync(join(path, '.git')) && (await git.line(...status)) !== '';
  const hook = resolve(path, await git.line('rev-parse', '--git-common-dir'), 'hooks/pre-commit');
  return [
    isEdited && 'You have uncommitted changes. Like an epic, the trial saw only what is committed.',
    offered && 'Fleet runs no git hooks. To make your pre-commit hook a gate: fleet init --force --pre-commit',
    !preCommit && existsSync(hook) && `Fleet runs no git hooks. Add what ${hook} checks to gates.lint.`,
  ].filter((note) => typeof note === 'string');
}
