import { existsSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { discoverAgents, type DiscoveredAgent } from '../../agents/discover.ts';
import { detectProject, type Project } from '../../config/detect/detect.ts';
import { ProjectFiles } from '../../config/detect/project-files.ts';
import { proposeServices } from '../../config/detect/services.ts';
import { FleetError } from '../../errors.ts';
import { findCheckout } from '../../root/root.ts';
import { isTaken } from '../../system/safe-path.ts';
import { oneLine } from '../../text/format.ts';
import { ensureTool, requireGit } from '../../tools/ensure.ts';
import { Checkout } from '../../vcs/checkout.ts';
import type { ClientContext } from '../context.ts';
import { withTrial } from '../doctor/try-commands.ts';
import { requireSandbox } from '../prerequisites.ts';
import { Interrupted } from '../scratch-worker.ts';
import { chooseAgents, type ChosenAgent, FULL_QUORUM } from './agent-roles.ts';
import { type Commands, type ConfigDraft, configOf, NO_TEST, quorumNote, textOf } from './config-draft.ts';
import { type TriedPart, tryDraft, tryServices } from './try-draft.ts';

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
  tried: TriedPart[];
  /** What CI's checking jobs also run, and no gate does. */
  notCopied: string[];
  notes: string[];
  /** What stands between this file and a first epic. */
  problems: { what: string; hint?: string }[];
}

type TrialResult = Pick<InitReport, 'commit' | 'tried' | 'problems'> & { unstarted?: string[] };

const untried = (...problems: TrialResult['problems']): TrialResult => ({ commit: null, tried: [], problems });
const ADD_FAMILY = "To add one, log in to another maker's model, and name it under agents and review.reviewers.";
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

  const [detected, found] = await Promise.all([detectProject(checkout.path), discoverAgents(process.env)]);
  const project = withOptions(detected, options);
  const { services, missing } = await proposeServices(new ProjectFiles(checkout.path));
  const draft = draftFor(project, found, services);
  const {
    commit,
    tried,
    problems,
    unstarted = [],
  } = options.try ? await runTrial(context, checkout, draft, project, options) : untried();
  if (draft.commands.test?.[0] === NO_TEST) {
    const hint = "Name it: fleet init --force --test 'COMMAND'";
    problems.push({ what: 'No command that runs tests was found, so the test gate fails.', hint });
  }
  const notes = [
    ...agentNotes(draft, found),
    ...[...missing, ...unstarted].map((why) => `${why} If your tests need it, add it under services.`),
    ...(await projectNotes(checkout, draft, project, commit)),
  ];
  writeFileSync(file, textOf(draft), { flag: options.force ? 'w' : 'wx' });

  const { members: agents, families } = draft.roles;
  const report = { file, kinds: project.kinds, agents, families, commit, tried, notCopied: project.notCopied, notes };
  return { ...report, problems: [...problems, ...agentProblems(found)], canStart: problems.length === 0 };
}

function withOptions(project: Project, { test, preCommit }: InitOptions): Project {
  const proposals = { ...project.proposals };
  if (test?.trim() === '') throw new FleetError('The test command is empty.');
  if (test !== undefined) proposals.test = [{ command: test }];
  if (!preCommit) return { ...project, proposals };
  if (!project.preCommit)
    throw new FleetError('No pre-commit hook is committed in this repository.', 'Do without: fleet init');
  return { ...project, proposals: { ...proposals, lint: [...proposals.lint, { command: project.preCommit }] } };
}

function draftFor(
  { proposals, cache, preCommit }: Project,
  found: DiscoveredAgent[],
  services: ConfigDraft['services'],
): ConfigDraft {
  const entries = Object.entries(proposals).map(([key, parts]) => [key, parts.map(({ command }) => command)] as const);
  const commands: Commands = Object.fromEntries(entries);
  if (proposals.test.length === 0) commands.test = [NO_TEST];
  const isGate = proposals.lint.some(({ command }) => command === preCommit || command.includes('pre-commit run'));
  const draft = {
    commands,
    offered: isGate ? undefined : preCommit,
    red: {},
    cache,
    services,
    roles: chooseAgents(found),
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
  { proposals }: Project,
  { test }: InitOptions,
): Promise<TrialResult> {
  try {
    const { commit } = await checkout.base(undefined);
    await requireSandbox(configOf(draft), context.callbacks.progress);
    await ensureTool('jj', { progress: context.callbacks.progress });
    const [unstarted, tried] = await withTrial(
      context,
      { checkout: checkout.path, commit },
      async (tryCommand) =>
        [
          await tryServices(draft, tryCommand),
          await tryDraft(draft, proposals, tryCommand, test !== undefined),
        ] as const,
    );
    const blocking = new Set(tried.filter(({ failure, kept }) => failure && kept).map(({ key }) => key));
    const problems = [...blocking].map((key) => ({
      what: `An epic cannot start while ${key} is red.`,
      hint: [
        `Change it in fleet.yaml, or commit a repair. Then: ${TRY_AGAIN}`,
        ...(key === 'setup' ? ["If your tests run without it: fleet init --force --test 'COMMAND'"] : []),
      ].join('\n'),
    }));
    return { commit: tried.length > 0 ? commit : null, tried, problems, unstarted };
  } catch (error) {
    if (!(error instanceof FleetError) || error instanceof Interrupted) throw error;
    return untried({ what: error.message, hint: error.hint });
  }
}

function agentProblems(found: DiscoveredAgent[]): InitReport['problems'] {
  if (found.some(({ logins }) => logins.length > 0)) return [];
  const installed = found.filter(({ program }) => program);
  const hints = (installed.length > 0 ? installed : found).map(({ name, hint }) => `${name}: ${hint}`);
  const what = installed.length > 0 ? 'No agent has a login.' : 'No agent program is on PATH. One of these will do.';
  return [{ what, hint: [...hints, 'Then: fleet init --force'].join('\n') }];
}

function agentNotes({ roles }: ConfigDraft, found: DiscoveredAgent[]): string[] {
  const unreadable = found.flatMap(({ problem }) => problem ?? []);
  if (!roles.members[0].source) return unreadable;
  const idle = found.filter(({ program, logins, problem }) => program && !problem && logins.length === 0);
  return [
    ...(roles.families.length < FULL_QUORUM
      ? [[`review.families is ${roles.families.length}.`, ...quorumNote(roles.families), ADD_FAMILY].join(' ')]
      : []),
    ...idle.map(({ name, hint }) => `${name} is installed, and has no login. ${hint}`),
    ...unreadable,
  ];
}

async function projectNotes(
  { git, path }: Checkout,
  { offered }: ConfigDraft,
  { preCommit, unreadable }: Project,
  commit: string | null,
): Promise<string[]> {
  const status = ['--no-optional-locks', 'status', '--porcelain', '--', '.', ':!fleet.yaml'];
  const isEdited = commit !== null && existsSync(join(path, '.git')) && (await git.line(...status)) !== '';
  const hook = resolve(path, await git.line('rev-parse', '--git-common-dir'), 'hooks/pre-commit');
  return [
    ...unreadable.map((why) => `No gate comes from this file. ${oneLine(why, 200)}`),
    isEdited && 'You have uncommitted changes. Like an epic, the trial saw only what is committed.',
    offered && 'Fleet runs no git hooks. To make your pre-commit hook a gate: fleet init --force --pre-commit',
    !preCommit && existsSync(hook) && `Fleet runs no git hooks. Add what ${hook} checks to gates.lint.`,
  ].filter((note) => typeof note === 'string');
}
