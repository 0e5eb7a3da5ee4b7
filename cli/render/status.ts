import type { EpicView } from '../../lib/client/status/epic-view.ts';
import type { NodeView } from '../../lib/client/status/node-view.ts';
import type { Status } from '../../lib/client/status/status.ts';
import { gist } from '../../lib/client/text/gist.ts';
import { indent, paragraphs } from '../../lib/client/text/paragraphs.ts';
import { clockTime, hasSpent, spending, ticking, withLocalTimes } from '../../lib/client/text/units.ts';
import type { Ask } from '../../lib/domain/messages.ts';
import { isClosed } from '../../lib/domain/records.ts';
import { oneLine, plural } from '../../lib/text/format.ts';
import { paint } from '../output.ts';
import { describeEpic, flagLines, nextLines, permissionLines, progressOf, statusLines } from './epic.ts';
import { stateText, table } from './layout.ts';

/** `epic` is one epic in full. A function draws each open epic in its own way. */
type StatusForm = 'overview' | 'epic' | ((epic: EpicView) => string);

export function describeStatus(status: Status, form: StatusForm): string {
  const { epics, nodes, asks } = status;
  const listed = form === 'epic' ? epics : epics.filter(({ state }) => !isClosed(state));
  const closed = epics
    .filter((epic) => !listed.includes(epic))
    .map((epic) => [epic.id, stateText(epic.state), progressOf(epic)]);
  return paragraphs(
    [...warningsIn(status), ...undeliveredLines(status)].map((warning) => paint.yellow(warning)),
    ...asks.map(askLines),
    ...listed.map((epic) => epicLines(epic, form)),
    table(closed),
    table(nodes.filter(({ kind, messages }) => kind === 'spawned' || messages.length > 0).map(nodeRow)),
    epics.length + nodes.length === 0 ? ['Nothing has run here yet. Start an epic: fleet run "your goal"'] : [],
    [paint.dim(supervisorLine(status))],
  );
}

function epicLines(epic: EpicView, form: StatusForm): string[] {
  if (form === 'epic') return [describeEpic(epic, true)];
  return [
    ...(form === 'overview' ? statusLines(epic) : [form(epic)]),
    ...[...permissionLines(epic), ...flagLines(epic), ...nextLines(epic)].map((line) => indent(line)),
  ];
}

export function warningsIn(status: Pick<Status, 'unattended' | 'stuck' | 'deferred' | 'temporal'>): string[] {
  const { unattended, stuck, deferred, temporal } = status;
  return [
    temporal?.exposed && `This machine's other accounts can reach the Temporal server: ${temporal.exposed}.`,
    unattended && 'There is open work, and no supervisor to do it. Start one: fleet up',
    ...Object.entries(stuck).map(([id, cause]) => `The workflow of ${id} is stuck: ${oneLine(cause, 300)}`),
    deferred && `The journal has been behind since ${clockTime(deferred.since)}. ${deferred.reason}`,
  ].flatMap((warning) => warning || []);
}

function undeliveredLines({ undeliverable, nodes }: Status): string[] {
  const missed = nodes.filter(({ messages }) => messages.some(({ state }) => state === 'undeliverable'));
  const names = oneLine(missed.map(({ id }) => id).join(', '), 200);
  return undeliverable > 0 ? [`${plural(undeliverable, 'message')} could not be delivered. Not reached: ${names}`] : [];
}

function askLines({ node, token, question, default: answer, deadlineAt }: Ask): string[] {
  const left = deadlineAt && ticking(Date.parse(deadlineAt) - Date.now());
  return [
    `${paint.bold(node)} ${paint.yellow('asks')}:`,
    indent(question),
    left
      ? `  In ${left} it takes the default: ${oneLine(answer ?? '', 200)}`
      : '  It has no default, and waits for you.',
    `  Answer: ${paint.bold(`fleet inject ${node} ANSWER --token ${token}`)}`,
  ];
}

function nodeRow({ id, parent, state, reason, spend, messages }: NodeView): string[] {
  const counts = (['queued', 'undeliverable'] as const).map((wanted) => {
    const count = messages.filter((message) => message.state === wanted).length;
    return count > 0 && `${count} ${wanted}`;
  });
  const why = gist(withLocalTimes(reason), 200);
  const facts = [parent && `child of ${parent}`, ...counts, hasSpent(spend) && spending(spend), why];
  return [id, stateText(state), facts.filter(Boolean).join('; ')];
}

function supervisorLine({ supervisors: [live], temporal, fences }: Status): string {
  if (!live) return 'No supervisor is up.';
  const fenced = fences.length > 0 ? `, after ${plural(fences.length, 'crash')}` : '';
  return `Supervisor ${live.pid} is up${fenced} (${live.residentMb} MB, cap ${live.cap}).${temporal?.ui ? ` Temporal Web UI: ${temporal.ui}` : ''}`;
}
