import type { EpicView, TaskView } from '../../lib/client/status/epic-view.ts';
import type { TimeSpent } from '../../lib/client/status/time.ts';
import { remarkOn } from '../../lib/client/text/evidence.ts';
import { flagLine } from '../../lib/client/text/flags.ts';
import { budgetInWords, framingSections } from '../../lib/client/text/framing.ts';
import { gist } from '../../lib/client/text/gist.ts';
import { indent, paragraphs } from '../../lib/client/text/paragraphs.ts';
import { duration, hasSpent, spending, withLocalTimes } from '../../lib/client/text/units.ts';
import { shortCommit } from '../../lib/domain/ids.ts';
import { isClosed } from '../../lib/domain/records.ts';
import { isSettled } from '../../lib/domain/task/task.ts';
import { groupBy } from '../../lib/group-by.ts';
import { oneLine, plural } from '../../lib/text/format.ts';
import { paint } from '../output.ts';
import { stateText, table } from './layout.ts';

const EXPLAINED_TASKS = 5;

/** Where an epic stands, with whatever a person must read to move it on. In full, also its tasks, spend and time. */
export function describeEpic(epic: EpicView, inFull = false): string {
  return paragraphs(
    inFull ? [paint.bold(epic.headline), `${epic.branch}, from ${epic.base}`] : [],
    statusLines(epic),
    ...framingBlocks(epic),
    inFull ? treeLines(epic) : [],
    checkLines(epic),
    permissionLines(epic),
    stuckLines(epic),
    flagLines(epic),
    epic.votes.filter(({ approve, evidence }) => inFull || !approve || evidence).flatMap(voteLines),
    inFull ? [...spendLines(epic), ...(epic.time ? timeLines(epic.time) : [])] : [],
    nextLines(epic),
  );
}

export function progressOf({ tasks, taskCounts }: EpicView): string {
  const counted = tasks.filter(({ feature, state }) => !feature && state !== 'dropped');
  const { done, total } = taskCounts ?? {
    done: counted.filter(({ state }) => state === 'done').length,
    total: counted.length,
  };
  return total === 0 ? '' : `${done}/${total} done`;
}

export function statusLines(epic: EpicView): string[] {
  const facts = [progressOf(epic), hasSpent(epic.spend) && spending(epic.spend)].filter(Boolean).join('; ');
  const { id, base, baseAhead } = epic;
  return [
    `${paint.bold(id)} is ${stateText(epic.state)}${facts && ` (${facts})`}`,
    indent(withLocalTimes(epic.reason)),
    ...(baseAhead
      ? [`  ${base} has moved on by ${plural(baseAhead, 'commit')}. To take that in now: fleet sync ${id}`]
      : []),
  ];
}

export function nextLines({ id, state, next }: EpicView): string[] {
  const other =
    state === 'awaiting_approval'
      ? [
          `  or, to see the tasks before they start: fleet approve ${id} --review-plan`,
          `  or: fleet reject ${id} --note TEXT`,
        ]
      : [];
  return next ? [`Next: ${paint.bold(next)}`, ...other] : [];
}

/** The changes that wait for a person's yes, and how to give it. */
export function permissionLines({ id: epic, state, tasks }: EpicView): string[] {
  const waiting = isClosed(state) ? [] : tasks.filter(({ needsPermission }) => needsPermission.length > 0);
  return waiting.flatMap(({ id, reason }) => [
    `${paint.bold(id)} ${paint.yellow('needs permission')}:`,
    indent(reason, 4),
    ...permissionCommands(epic, id),
  ]);
}

export const permissionCommands = (epic: string, task: string): string[] => [
  `  Read it:  fleet diff ${epic} ${task}`,
  `  Then:     ${paint.bold(`fleet allow ${epic} ${task}`)}`,
  `  or:       fleet deny ${epic} ${task} --note TEXT`,
];

const isStuck = ({ state, attempts, reason }: TaskView): boolean =>
  state === 'spec_needed' && attempts > 0 && reason !== '';

/** The whole reason for each task that Fleet has given up on, since the hint is often at its end. */
function stuckLines({ id: epic, state, tasks }: EpicView): string[] {
  const stuck = isClosed(state) ? [] : tasks.filter(isStuck);
  const more = stuck.length - EXPLAINED_TASKS;
  return [
    ...stuck
      .slice(0, EXPLAINED_TASKS)
      .flatMap(({ id, reason, dispute }) => [
        `${paint.bold(id)} ${paint.yellow('is stuck')}:`,
        indent(reason, 4),
        ...(dispute
          ? [
              `  If it is wrong:  fleet ${dispute.check ? `check edit ${epic} ${dispute.check} --run` : `task edit ${epic} ${id} --check`} COMMAND`,
              `  If it is right:  fleet inject ${epic}/${id} WHY && fleet task ready ${epic} ${id}`,
            ]
          : []),
        `  Read more:       fleet logs ${epic} ${id}`,
        `  Change it:       fleet task edit ${epic} ${id} --spec TEXT && fleet task ready ${epic} ${id}`,
        `  Do it yourself:  fleet task done ${epic} ${id} --from BRANCH`,
      ]),
    ...(more > 0 ? [`And ${plural(more, 'more task')}. See why: fleet logs ${epic} TASK`] : []),
  ];
}

export function flagLines({ flags }: EpicView): string[] {
  return flags.length > 0 ? [paint.yellow('Flags:'), ...flags.map((flag) => `  ${flagLine(flag)}`)] : [];
}

/** While the framing waits, it has them in full. */
function checkLines({ state, checks }: EpicView): string[] {
  if (checks.length === 0 || state === 'awaiting_approval') return [];
  const colour = { green: paint.green('green'), red: paint.red('red') };
  return [
    'Checks:',
    ...table(checks.map((check) => [`  ${check.id}`, check.now ? colour[check.now] : 'not run', remarkOn(check)])),
  ];
}

function framingBlocks(epic: EpicView): string[][] {
  const sections = epic.state === 'awaiting_approval' ? framingSections(epic) : [];
  return sections.map(({ title, text }) => [paint.bold(title), indent(text)]);
}

function voteLines({ reviewer, approve, reason, evidence }: EpicView['votes'][number]): string[] {
  return [
    `${reviewer} says ${approve ? paint.green('yes') : paint.red('no')}`,
    indent(reason),
    ...(evidence ? [`  Its screenshots and logs: ${evidence}`] : []),
  ];
}

function treeLines({ tasks }: EpicView): string[] {
  const children = groupBy(tasks, ({ parent }) => [parent]);
  const rows = (parent: string | null, margin: string): string[][] =>
    (children.get(parent) ?? []).flatMap((task) => [
      [margin + task.id, stateText(laneOf(task)), detailOf(task)],
      ...rows(task.id, '  '),
    ]);
  return table(rows(null, ''));
}

/** A task that Fleet cannot go on with is shown by why it cannot. */
function laneOf({ state, mode, blockedBy, feature, needsPermission, reason }: TaskView): string {
  if (needsPermission.length > 0) return 'needs permission';
  if (state === 'in_progress' && reason && !feature) return 'waiting';
  if (state !== 'ready' || feature) return state;
  return mode === 'manual' ? mode : blockedBy.length > 0 ? 'blocked' : state;
}

function detailOf(task: TaskView): string {
  const { id, title, commit, blockedBy, failures, demotions, spend, reason, noChange, needsPermission } = task;
  const facts = [
    commit && shortCommit(commit),
    noChange && `nothing to do: ${oneLine(noChange, 200)}`,
    blockedBy.length > 0 && `needs ${oneLine(blockedBy.join(', '), 80)}`,
    failures > 0 && plural(failures, 'failure'),
    demotions > 0 && plural(demotions, 'demotion'),
    hasSpent(spend) && spending(spend),
    !isSettled(task) && needsPermission.length === 0 && gist(withLocalTimes(reason), 200),
  ].filter(Boolean);
  return [title !== id && oneLine(title, 60), facts.length > 0 && paint.dim(`(${facts.join('; ')})`)]
    .filter(Boolean)
    .join(' ');
}

function spendLines(epic: EpicView): string[] {
  const { spend, spendByRole } = epic;
  const budget = budgetInWords(epic);
  const roles = Object.entries(spendByRole).filter(([, usage]) => hasSpent(usage));
  return [
    `Spend: ${spending(spend)}${budget && `. Budget: ${budget}`}`,
    ...table(roles.map(([role, usage]) => [`  ${role}`, spending(usage)])),
  ];
}

function timeLines(time: TimeSpent): string[] {
  const { total, planning, barrier, reviews, people, agents, gates, repairs, waiting, running, idleSlots } = time;
  const list = (parts: Record<string, number>): string =>
    Object.entries(parts)
      .map(([name, ms]) => `${name} ${duration(ms)}`)
      .join(', ');
  return [
    `Time: ${duration(total)}`,
    `  on the clock  ${list({ planning, barrier, reviews, people })}`,
    `  in all slots  ${list({ agents, gates, waiting, ...(running > 0 && { 'still running': running }), idle: idleSlots })}`,
    ...(repairs > 0 ? [`  of agents and gates, repair rounds took ${duration(repairs)}`] : []),
  ];
}
