import { basename } from 'node:path';
import { failureSummary } from '../../lib/client/doctor/try-commands.ts';
import { type InitOptions, initProject, type InitReport } from '../../lib/client/init/init.ts';
import { indent, paragraphs } from '../../lib/client/text/paragraphs.ts';
import { duration } from '../../lib/client/text/units.ts';
import { shortCommit } from '../../lib/domain/ids.ts';
import { oneLine } from '../../lib/text/format.ts';
import type { CliContext } from '../context.ts';
import { paint } from '../output.ts';
import { table } from '../render/layout.ts';

export async function init(context: CliContext, options: InitOptions): Promise<void> {
  const { canStart, ...report } = await initProject(context, options);
  context.report(report, describeInit);
  if (!canStart) process.exitCode = 1;
}

function describeInit({ kinds, agents, commit, tried, notCopied, notes, problems }: InitReport): string {
  const agentRows = agents.flatMap(({ name, family, source }) =>
    source ? [[`  ${name}`, family ?? 'family unknown', `login from ${source}`]] : [],
  );
  const results = tried.map(({ key, command, ms, failure, source }) => [
    `  ${failure ? paint.red('red') : paint.green('green')}`,
    key,
    duration(ms),
    `${oneLine(command, 100)}${source ? paint.dim(` (${oneLine(basename(source))})`) : ''}`,
  ]);
  return paragraphs(
    [
      `Wrote ${paint.bold('fleet.yaml')}${kinds.length > 0 ? ` for ${oneLine(new Intl.ListFormat('en-GB').format(kinds))}` : ''}.`,
    ],
    agentRows.length > 0 ? ['Agents:', ...table(agentRows)] : [],
    commit ? [`Tried in the sandbox, on ${shortCommit(commit)}:`, ...table(results)] : ['No command was tried.'],
    ...tried.map(({ key, command, failure, kept }) =>
      failure
        ? [
            `${key} was red${kept ? '' : ', so it is left out'}: ${oneLine(command, 100)}`,
            indent(failureSummary(failure)),
          ]
        : [],
    ),
    notCopied.length > 0
      ? [
          'CI also runs these. Add any that is a check to the gates:',
          ...notCopied.map((command) => `  ${oneLine(command, 120)}`),
        ]
      : [],
    notes.map((note) => `${paint.cyan('note:')} ${note}`),
    ...problems.map(({ what, hint }) => [`${paint.yellow('to do:')} ${what}`, ...(hint ? [indent(hint)] : [])]),
    problems.length > 0 ? [] : [`Next: read and commit fleet.yaml, then ${paint.bold('fleet run "YOUR GOAL"')}`],
  );
}
