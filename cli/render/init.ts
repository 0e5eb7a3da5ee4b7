import { shortCommit } from '../../lib/domain/ids.ts';
import { oneLine, tail } from '../../lib/text/format.ts';
import type { Tried } from '../../lib/client/doctor/try-commands.ts';
import { paint } from '../output.ts';
import { duration } from './units.ts';
import { indent, paragraphs, table } from './layout.ts';
import type { ChosenAgent } from '../../lib/client/init/agent-roles.ts';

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

export function describeInit({ kinds, agents, commit, tried, notes, problems }: InitReport): string {
  const crew = agents.flatMap(({ name, family, source }) =>
    source ? [[`  ${name}`, family ?? 'family unknown', `login from ${source}`]] : [],
  );
  const results = tried.map(({ key, command, ms, failure }) => [
    `  ${failure ? paint.red('red') : paint.green('green')}`,
    key,
    duration(ms),
    oneLine(command, 100),
  ]);
  return paragraphs(
    [`Wrote ${paint.bold('fleet.yaml')}${kinds.length > 0 ? ` for ${kinds.join(' and ')}` : ''}.`],
    crew.length > 0 ? ['Agents:', ...table(crew)] : [],
    commit ? [`Tried in the sandbox, on ${shortCommit(commit)}:`, ...table(results)] : ['No command was tried.'],
    ...tried.map(({ key, failure, kept }) =>
      failure ? [`${key} was red${kept ? '' : ', so it is left out'}:`, indent(ending(failure))] : [],
    ),
    notes.map((note) => `${paint.cyan('note:')} ${note}`),
    ...problems.map(({ what, hint }) => [`${paint.yellow('to do:')} ${what}`, ...(hint ? [indent(hint)] : [])]),
    problems.length > 0 ? [] : [`Next: read and commit fleet.yaml, then ${paint.bold('fleet run "YOUR GOAL"')}`],
  );
}

/** How a command ended, and the last of its output. */
export function ending(failure: string): string {
  const [how, ...output] = failure.split('\n');
  return `${how}\n${tail(output.join('\n'), 1200)}`.trim();
}
