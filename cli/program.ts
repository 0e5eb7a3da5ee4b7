// Every command and flag. A command's code is loaded only when it runs, so that `fleet status` stays quick.
import { Argument, Command, InvalidArgumentError, Option } from 'commander';
import { CliContext, type GlobalOptions } from './context.ts';

type Handler = (context: CliContext, ...args: never[]) => unknown;

const ACCEPT_FLAGS = 'accept its flagged changes to tests, CI and specs without being asked';

export function createProgram(): Command {
  const program = new Command('fleet')
    .description('Hand a feature to coding agents, and come back to one green, reviewed branch.')
    .option('--root <dir>', "where Fleet keeps its state (default: $FLEET_ROOT, else this repository's own)")
    .option('--json', 'print the result as JSON')
    .configureHelp({ showGlobalOptions: true })
    .showHelpAfterError('Add --help to see how it is used.')
    .exitOverride();
  for (const define of [startCommands, epicCommands, inspectCommands, nodeCommands, adminCommands]) define(program);
  return program;
}

function startCommands(program: Command): void {
  program.commandsGroup('Start:');
  program
    .command('init')
    .description('write a fleet.yaml for this project and your agents, and try its commands in the sandbox')
    .option('--test <command>', 'the test gate, in place of the one that is found')
    .option('--pre-commit', "make the repository's pre-commit hook part of the lint gate")
    .option('--no-try', 'write the commands without running them')
    .option('--force', 'replace an existing fleet.yaml')
    .action(load(() => import('./commands/init.ts'), 'init'));
  program
    .command('doctor')
    .description('check the tools, the sandbox, fleet.yaml, the logins and the Temporal server')
    .option('--gates', 'also run setup and the gates on the base, as an epic would')
    .action(load(() => import('./commands/doctor.ts'), 'doctor'));
  program
    .command('demo')
    .description('run a sample epic with scripted agents; needs no API key')
    .action(load(() => import('./demo/demo.ts'), 'demo'));
  withImportFlags(program.command('run [goal]'))
    .description('start an epic from a goal or a plan, and follow it until it needs you or ends')
    .option('--plan <file>', "run this plan, or another tool's file as import reads it; it counts as approved")
    .option('--name <id>', "the epic's name (default: the plan's, or the goal's first words)")
    .option('--base <branch>', "start from this branch, such as another epic's, and merge into it")
    .option('--pr', 'open a pull request once it is finished, and follow that to its merge')
    .option('--detach', 'return once it has started')
    .option('--dry-run', 'check the config and the plan, show the order of work, and start nothing')
    .option('--max-waves <n>', 'pause after this many waves', wholeNumber(1))
    .option('--red-base', 'start although the base is red, because the first task repairs it')
    .hook('preAction', (command) => {
      if (command.args.length + (command.opts().plan ? 1 : 0) !== 1)
        command.error('error: give a goal in quotes, or --plan FILE');
      const { plan, auto, tag, optional } = command.opts();
      if (!plan && (auto || tag || optional)) command.error('error: --auto, --optional and --tag go with --plan FILE');
    })
    .action(load(() => import('./commands/run.ts'), 'run'));
  withImportFlags(program.command('import <file>'))
    .description('print a Beads, GitHub, Kiro, OpenSpec, Ralph, spec-kit or Taskmaster file as a plan; - is stdin')
    .action(load(() => import('./commands/import.ts'), 'importPlan'));
}

function epicCommands(program: Command): void {
  program.commandsGroup('Steer an epic:');
  program
    .command('wait <epic>')
    .description('follow it until it needs you or ends')
    .action(load(() => import('./commands/epic.ts'), 'wait'));
  program
    .command('approve <epic>')
    .description('approve its framing')
    .option('--review-plan', 'pause once the tasks are planned')
    .action(load(() => import('./commands/epic.ts'), 'steer'));
  program
    .command('reject <epic>')
    .description('ask for a new framing')
    .requiredOption('--note <text>', 'what the architect should do differently')
    .action(load(() => import('./commands/epic.ts'), 'steer'));
  program
    .command('amend <epic> [text]')
    .description('change its goal; the architect proposes what to add, change, drop or redo, for you to approve')
    .option('--detach', 'return without waiting for the proposal')
    .option('--withdraw', 'give the open amendment up, and go on as before')
    .hook('preAction', (command) => {
      if (command.args.length + (command.opts().withdraw ? 1 : 0) !== 2)
        command.error('error: give the amendment in quotes, or --withdraw');
    })
    .action(load(() => import('./commands/epic.ts'), 'amend'));
  program
    .command('allow <epic> <task>')
    .description('give a change the permission that it waits for, and send it on to its gates')
    .action(load(() => import('./commands/task.ts'), 'steer'));
  program
    .command('deny <epic> <task>')
    .description('refuse that permission, and send the change back to its agent')
    .option('--note <text>', 'what the agent should do instead')
    .action(load(() => import('./commands/task.ts'), 'steer'));
  program
    .command('pause <epic>')
    .description('let running attempts finish, and start no more')
    .action(load(() => import('./commands/epic.ts'), 'steer'));
  program
    .command('resume <epic>')
    .description('go on after a pause, or ask the reviewers again')
    .option('--reload', 'read fleet.yaml again')
    .option('--fix', "first turn the reviewers' objections into tasks")
    .option('--budget <tokens>', 'raise the most that it may spend, such as 500M or 2B', tokenCount)
    .action(load(() => import('./commands/epic.ts'), 'steer'));
  program
    .command('cancel <epic>')
    .description('stop it for good, keeping its branch and its diffs')
    .action(load(() => import('./commands/epic.ts'), 'steer'));
  program
    .command('sync <epic>')
    .description('merge the base into it, through the gates')
    .option('--allow', 'send on the merge that an earlier sync resolved, and that needs your permission')
    .action(load(() => import('./commands/epic.ts'), 'steer'));
  program
    .command('merge <epic>')
    .description('merge it into the base')
    .option('--squash', 'as one plain commit')
    .option('--partial', 'only what has landed so far; the epic goes on with the rest')
    .option('--accept-flags', ACCEPT_FLAGS)
    .action(load(() => import('./commands/merge.ts'), 'merge'));
  program
    .command('pr <epic>')
    .description('push its branch, and open or update a pull request on GitHub or GitLab')
    .option('--remote <name>', 'the git remote to push to (default: origin)')
    .option('--draft', 'as a draft, for which the epic need not be finished')
    .option('--follow', 'answer its comments, failed jobs and pushes until it is merged or closed')
    .option('--interval <seconds>', 'how often a followed pull request is read (default: 60)', wholeNumber(1, 86_400))
    .addOption(
      new Option('--unfollow', 'stop following it, and push nothing').conflicts([
        'follow',
        'draft',
        'remote',
        'interval',
      ]),
    )
    .option('--accept-flags', ACCEPT_FLAGS)
    .action(load(() => import('./commands/pr.ts'), 'pr'));
  taskCommands(program.command('task').description('add, edit, ready, drop, finish, revert or check out a task'));
  checkCommands(program.command('check').description('add, edit or drop a check of the goal'));
  program
    .command('lessons')
    .description('list the lessons that Fleet proposes, or accept some into .fleet/lessons.md')
    .option('--accept <id...>', 'the lessons to accept')
    .action(load(() => import('./commands/lessons.ts'), 'lessons'));
}

function taskCommands(group: Command): void {
  const withFields = (command: Command): Command =>
    command
      .option('--title <text>', 'the subject of its commit')
      .option('--spec <text>', 'what to do, and how to tell that it is done')
      .addOption(new Option('--spec-file <file>', 'the same, from a file').conflicts('spec'))
      .option('--mode <mode>', 'auto+, auto or manual')
      .option('--reason <text>', 'why a manual task needs a person')
      .option('--priority <n>', 'lower goes first')
      .option('--size <size>', 'small, medium or large')
      .option('--needs <task...>', 'the tasks that must be done first')
      .option('--scope <glob...>', 'the paths that it should change')
      .option('--may-touch <glob...>', 'protected paths that it may change')
      .option('--max-files <n>', 'the most files that it may change')
      .option('--tests <bool>', 'false skips lint and test in its attempts')
      .option('--check <command>', 'the last gate of its attempts')
      .option('--agent <name>', 'the agent that runs it')
      .option('--parent <task>', 'its feature');
  withFields(group.command('add <epic> <task>'))
    .description('add a task')
    .action(load(() => import('./commands/task.ts'), 'add'));
  withFields(group.command('edit <epic> <task>'))
    .description('change the fields that are given')
    .addOption(new Option('--clear <field...>', 'empty these').choices(['needs', 'scope', 'may-touch', 'check']))
    .action(load(() => import('./commands/task.ts'), 'edit'));
  group
    .command('ready <epic> <task>')
    .description('hand a task to the fleet, or back to it')
    .action(load(() => import('./commands/task.ts'), 'steer'));
  group
    .command('drop <epic> <task>')
    .description('give a task up')
    .option('--cascade', 'with the open tasks that need it')
    .action(load(() => import('./commands/task.ts'), 'steer'));
  group
    .command('done <epic> <task>')
    .description('mark a task done')
    .option('--from <rev>', 'first send your commit through the barrier')
    .action(load(() => import('./commands/task.ts'), 'steer'));
  group
    .command('revert <epic> <task>')
    .description('take a landed task out with a new commit, through the gates')
    .action(load(() => import('./commands/task.ts'), 'steer'));
  group
    .command('checkout <epic> <task> <dir>')
    .description('stop its agent, and make a git worktree with its edits for you to finish')
    .action(load(() => import('./commands/task.ts'), 'checkout'));
}

function checkCommands(group: Command): void {
  const change = load(() => import('./commands/check.ts'), 'change');
  const withFields = (command: Command): Command =>
    command
      .option('--about <text>', 'what must hold; agents are shown this')
      .option('--run <command>', 'a shell command that exits 0 if it does')
      .option('--file <path...>', 'files that it brings, each as PATH, or as PATH=SOURCE to read it from elsewhere')
      .option('--hidden', 'keep the command and its files from every agent');
  withFields(group.command('add <epic> <check>')).description('add a check').action(change);
  withFields(group.command('edit <epic> <check>'))
    .description('change the fields that are given')
    .option('--no-hidden', 'show it to agents again')
    .action(change);
  group.command('drop <epic> <check>').description('give a check up').action(change);
}

function inspectCommands(program: Command): void {
  program.commandsGroup('Look:');
  program
    .command('status [epic]')
    .description('show what needs you, what runs and what it has cost')
    .option('--watch', 'keep showing it')
    .action(load(() => import('./commands/status.ts'), 'status'));
  program
    .command('ui')
    .description('serve a live web page on this machine, and print its link')
    .option('--port <n>', 'the port (default: a free one)', wholeNumber(1, 65535))
    .action(load(() => import('./commands/ui.ts'), 'ui'));
  program
    .command('mcp')
    .description('serve MCP on stdio, so that your own coding agent can start, watch and message epics')
    .action(load(() => import('./commands/mcp.ts'), 'mcp'));
  program
    .command('events <epic>')
    .description('list what has happened to an epic or a spawned node')
    .option('--follow', 'keep listing until it closes')
    .action(load(() => import('./commands/events.ts'), 'events'));
  program
    .command('logs <epic> [task]')
    .description("print the output of a task's agent and gates, of an epic's own steps, or of a spawned node")
    .option('--attempt <n>', 'of this attempt alone', wholeNumber(1))
    .option('--prompts', 'also what the agents were told')
    .action(load(() => import('./commands/logs.ts'), 'logs'));
  program
    .command('diff <epic> [task]')
    .description('print what an epic or a task has changed, landed or not')
    .option('--attempt <n>', 'in this attempt', wholeNumber(1))
    .action(load(() => import('./commands/diff.ts'), 'diff'));
  program
    .command('verify <epic>')
    .description('run setup, the gates and the checks on its head in a fresh copy, with no model')
    .action(load(() => import('./commands/verify.ts'), 'verify'));
  program
    .command('bisect <epic>')
    .description('find the landed task that turned a command red')
    .requiredOption('--check <command>', 'a shell command that is red on its head')
    .option('--fix', 'open a task that makes it green again')
    .action(load(() => import('./commands/verify.ts'), 'bisect'));
  program
    .command('export <epic>')
    .description("print an epic's tasks as a plan file")
    .action(load(() => import('./commands/export.ts'), 'exportEpic'));
}

function nodeCommands(program: Command): void {
  program.commandsGroup('Talk to agents:');
  withSupervisorFlags(
    program
      .command('spawn <parent> <charter>')
      .description('start a free-standing agent from a charter file; the parent is a node, or - for none')
      .option('--agent <name>', 'the agent from fleet.yaml (default: the worker)')
      .option('--model <model>', "replaces that agent's model"),
  ).action(load(() => import('./commands/spawn.ts'), 'spawn'));
  program
    .command('inject <node> <text>')
    .description('send a message to a spawned node, or to a task as EPIC/TASK')
    .option('--token <token>', 'answer this ask')
    .action(load(() => import('./commands/messages.ts'), 'inject'));
  program
    .command('ask <node> <question>')
    .description("open an ask on a node's behalf")
    .option('--default <answer>', 'the answer at the deadline; without one, the ask waits for a person')
    .option('--priority <n>', 'lower is listed first (default: 5)', wholeNumber(0))
    .option('--ttl-seconds <n>', 'the time until the deadline (default: 600)', wholeNumber(1))
    .action(load(() => import('./commands/messages.ts'), 'ask'));
}

function adminCommands(program: Command): void {
  program.commandsGroup('Keep it running:');
  withSupervisorFlags(program.command('up').description('start the supervisor, and keep it up when idle')).action(
    load(() => import('./commands/supervisor.ts'), 'up'),
  );
  program
    .command('down')
    .description('stop the supervisor; its work goes on after the next start')
    .action(load(() => import('./commands/supervisor.ts'), 'down'));
  program
    .command('worker')
    .description('run attempts for a supervisor on another machine, until SIGTERM drains it')
    .option('--join-file <file>', 'the join secret (default: $FLEET_JOIN)')
    .option('--slots <n>', 'how many attempts it runs at once', wholeNumber(1), 2)
    .option('--name <name>', "what logs and events call it (default: this machine's name)")
    .option('--remote <url>', 'the address of runners.remote from here, if that differs')
    .action(load(() => import('./commands/worker.ts'), 'worker'))
    .command('invite')
    .description("print the secret with which a runner joins this repository's fleet")
    .action(load(() => import('./commands/worker.ts'), 'invite'));
  program
    .command('gc [name...]')
    .description('remove what closed epics and ended nodes have left, but for unmerged work')
    .option('--unmerged', 'remove unmerged work too, with its branch')
    .option('--dry-run', 'say what would go, and remove nothing')
    .action(load(() => import('./commands/gc.ts'), 'gc'));
  program
    .command('journal')
    .description('repair the journal')
    .command('rebuild')
    .description("make a lost or damaged journal anew from Temporal's history")
    .action(load(() => import('./commands/supervisor.ts'), 'rebuildJournal'));
  program
    .command('completions')
    .description('print the script that makes a shell complete commands, epics and tasks')
    .addArgument(new Argument('<shell>').choices(['bash', 'zsh', 'fish']))
    .action(load(() => import('./commands/completions.ts'), 'completions'));
  program
    .command('__complete [words...]', { hidden: true })
    .action(load(() => import('./commands/completions.ts'), 'complete'));
}

function withImportFlags(command: Command): Command {
  return command
    .option('--auto', "let Fleet run the tasks of another tool's file, which are manual otherwise")
    .option('--optional', 'keep the optional tasks of a Kiro or OpenSpec file, which are dropped otherwise')
    .option('--tag <name>', 'the list to read from a Taskmaster file that has several');
}

function withSupervisorFlags(command: Command): Command {
  return command
    .option('--cap <n>', 'how many spawned nodes may run at once (default: 3)', wholeNumber(0))
    .option('--idle-exit-ms <n>', 'how long an idle supervisor stays (default: 300000)', wholeNumber(0));
}

/** The action that loads a module and calls one of its exports with the context, the arguments and the options. */
function load<N extends string>(
  module: () => Promise<Record<NoInfer<N>, Handler>>,
  name: N,
): (this: Command, ...args: unknown[]) => Promise<void> {
  return async function (this: Command, ...args: unknown[]): Promise<void> {
    const context = new CliContext(this.optsWithGlobals<GlobalOptions>());
    try {
      await (await module())[name](context, ...(args as never[]));
    } finally {
      await context.close();
    }
  };
}

function tokenCount(text: string): number {
  const [, number, unit = ''] = /^(\d+(?:\.\d+(?=[kmb]))?)([kmb]?)$/i.exec(text) ?? [];
  const count = Math.round(Number(number) * 1000 ** ['', 'k', 'm', 'b'].indexOf(unit.toLowerCase()));
  if (Number.isSafeInteger(count) && count > 0) return count;
  throw new InvalidArgumentError('It must be a number of tokens, such as 1500000, 500M or 2B.');
}

function wholeNumber(least: number, most = 999_999_999): (text: string) => number {
  return (text) => {
    if (/^\d+$/.test(text) && Number(text) >= least && Number(text) <= most) return Number(text);
    throw new InvalidArgumentError(`It must be a whole number from ${least} to ${most}.`);
  };
}
