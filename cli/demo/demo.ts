// A whole epic on a sample project. It types the commands that a person would, and all but the agents is real.
import { epicWorkflowId } from '../../lib/domain/ids.ts';
import { FleetError } from '../../lib/errors.ts';
import { Root } from '../../lib/root/root.ts';
import { builtFile } from '../../lib/system/package.ts';
import { runInTerminal } from '../../lib/system/run.ts';
import { shellWord } from '../../lib/text/shell-quote.ts';
import { userEnvironment } from '../../lib/vcs/git.ts';
import { ensureSupervisor } from '../../workers/supervisor/lifecycle.ts';
import { confirm } from '../confirm.ts';
import { inform, paint, print } from '../output.ts';
import { workflowLinks } from '../web/workflow-links.ts';
import { createSample, type Sample } from './sample.ts';

const EPIC = 'till';
const GOAL = 'Add discounts, tax and receipts to the till';
const IDLE_MINUTES = 30;

export async function demo(): Promise<void> {
  print(`${paint.bold('The agents in this demo are scripted.')} No model is called, and no key is needed.`);
  print('Temporal, the workspaces, the sandbox, the tests and the merge are real.');
  const sample = await createSample();
  const root = new Root(sample.root);
  await ensureSupervisor(root, {
    flags: { idleExitMs: IDLE_MINUTES * 60_000 },
    progress: inform,
  });
  const link = (await workflowLinks(root))(epicWorkflowId(root.identity.id, EPIC));

  const finished = await runEpic(sample);
  const fleet = `node ${shellWord(builtFile('cli/main.js'))}`;
  print(
    [
      '',
      `${finished ? 'The demo is over.' : 'The demo has stopped there.'} Its project is ${sample.repo}`,
      ...(link ? [`Its history is in the Temporal Web UI for the next ${IDLE_MINUTES} minutes: ${link}`] : []),
      `Look around:  ${fleet} --root ${shellWord(sample.root)} ui`,
      `Stop it now:  ${fleet} --root ${shellWord(sample.root)} down`,
      '',
      paint.bold('In your own repository, with your own agents:'),
      `  ${fleet} init`,
      `  ${fleet} run "what you want built"`,
    ].join('\n'),
  );
}

/** @returns False if the person said no. */
async function runEpic({ repo, root }: Sample): Promise<boolean> {
  async function fleet(...args: string[]): Promise<void> {
    print(`\n${paint.cyan(`$ fleet ${args.map((arg) => (arg.includes(' ') ? shellWord(arg) : arg)).join(' ')}`)}`);
    const env = { ...userEnvironment(), FLEET_ROOT: root };
    const code = await runInTerminal(process.execPath, [builtFile('cli/main.js'), ...args], { cwd: repo, env });
    if (code !== 0)
      throw new FleetError(`The demo stopped at fleet ${args[0]}.`, `Its files are kept: cd ${shellWord(repo)}`);
  }

  await fleet('run', GOAL, '--name', EPIC);
  if (!(await agrees('No code is edited before you approve the framing. Approve it?'))) return false;
  await fleet('approve', EPIC);
  await fleet('wait', EPIC);
  if (!(await agrees('The task tax-rate is left for a person. Is 8 percent right, so that it is done?'))) return false;
  await fleet('task', 'done', EPIC, 'tax-rate');
  await fleet('wait', EPIC);
  await fleet('status', EPIC);
  if (!(await agrees('The rename changed an existing test, so it is flagged. Accept that, and merge into main?')))
    return false;
  await fleet('merge', EPIC, '--accept-flags');
  return true;
}

async function agrees(question: string): Promise<boolean> {
  if (process.stdin.isTTY) return confirm(question, true);
  print(`\n${question}\nThere is no terminal to ask, so the demo answers for you, on its own sample: yes.`);
  return true;
}
