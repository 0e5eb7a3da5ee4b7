import { existsSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { discoverAgents, type DiscoveredAgent } from '../../agents/discover.ts';
import { detectProject, type Project } from '../../config/detect/detect.ts';
import { chain } from '../../config/detect/project-commands.ts';
import { FleetError } from '../../errors.ts';
import { findCheckout } from '../../root/root.ts';
import { isTaken } from '../../system/safe-path.ts';
import { ensureTool, requireGit } from '../../tools/ensure.ts';
import { Checkout } from '../../vcs/checkout.ts';
import type { ClientContext } from '../context.ts';
import { Interrupted, type Tried, withTrial } from '../doctor/try-commands.ts';
import { requireSandbox } from '../prerequisites.ts';
import { chooseAgents, type ChosenAgent, FULL_QUORUM } from './agent-roles.ts';
import { type ConfigDraft, configOf, NO_TEST, quorumNote, textOf, tryDraft } from './config-draft.ts';

export interface InitOptions {
  test?: string;
  preCommit?: boolean;
  try: boolean;
  force?: boolean;
}

export interface InitReport {
  file: string;
  /** The kinds of project that were found, such as npm or cargo. */
  kinds: string[];
  agents: ChosenAgent[];
  families: string[];
  /** What the commands were tried on. Null if none was tried. */
  commit: string | null;
  tried: (Tried & { kept: boolean })[];
  notes: string[];
  /** What stands between this file and a first epic. */
  problems: { what: string; hint?: string }[];
}

type TrialResult = Pick<InitReport, 'commit' | 'tried' | 'problems'>;

const untried = (...problems: TrialResult['problems']): TrialResult => ({ commit: null, tried: [], problems });
const TRY_AGAIN = 'fleet doctor --gates';

/** Writes a fleet.yaml. `canStart` is false if its commands would keep an epic from starting. */
export async function initProject(
  context: ClientContext,
  options: InitOptions,
): Promise<InitReport & { canStart: boolean }> {
  const checkout = new Checkout(findCheckout());
  const file = join(checkout.path, 'fleet.yaml');
  if (isTaken(file) && !options.force)
    throw new FleetError(`${file} exists already.`, `Check it with ${TRY_AGAIN}, or replace it: fleet init --force`);
  await requireGit();

  const [project, found] = await Promise.all([detectProject(checkout.path), discoverAgents(process.env)]);
  const draft = draftFor(project, found, options);
  const { commit, tried, problems } = options.try ? await runTrial(context, checkout, draft, project) : untried();
  if (draft.commands.test === NO_TEST) {
    const hint = "Name it: fleet init --force --test 'COMMAND'";
    problems.push({ what: 'No command that runs tests was found, so the test gate fails.', hint });
  }
  const notes = [...agentNotes(draft, found), ...(await projectNotes(checkout, draft, project, commit))];
  writeFileSync(file, textOf(draft), { flag: options.force ? 'w' : 'wx' });

  const { members: agents, families } = draft.roles;
  const report = { file, kinds: project.kinds, agents, families, commit, tried, notes };
  return { ...report, problems: [...problems, ...agentProblems(found)], canStart: problems.length === 0 };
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
    ...{ red: {}, cache, roles: chooseAgents(found) },
  };
  // Nothing is run or written that `fleet run` would refuse.
  configOf(draft);
  return draft;
}

/** A trial that cannot run is reported as a problem, and the file is written all the same. */
async function runTrial(
  context: ClientContext,
  checkout: Checkout,
  draft: ConfigDraft,
  { gates }: Project,
): Promise<TrialResult> {
  try {
    const { commit } = await checkout.base(undefined);
    await requireSandbox(configOf(draft), context.callbacks.progress);
    await ensureTool('jj', { progress: context.callbacks.progress });
    const results = await withTrial(context, { checkout: checkout.path, commit }, (tryCommand) =>
      tryDraft(draft, tryCommand, gates.lint),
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

function agentNotes({ roles }: ConfigDraft, found: DiscoveredAgent[]): string[] {
  const unreadable = found.flatMap(({ problem }) => problem ?? []);
  if (!roles.members[0].source) return unreadable;
  const idle = found.filter(({ program, logins, problem }) => program && !problem && logins.length === 0);
  return [
    ...(roles.families.length < FULL_QUORUM
      ? [`review.families is ${roles.families.length}. ${quorumNote(roles.families)}`]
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
