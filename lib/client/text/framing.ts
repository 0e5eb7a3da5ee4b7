import { BASE_TOKENS, TOKENS_PER_TASK } from '../../domain/epic/budget.ts';
import { plural } from '../../text/format.ts';
import type { CheckView, EpicView, PlanChangeView } from '../status/epic-view.ts';
import { remarkOn } from './evidence.ts';
import { indent } from './paragraphs.ts';
import { cost, tokens } from './units.ts';

/** The bound at which the epic pauses. Fleet's own grows once there are tasks. */
export function budgetInWords({ budget, configuredBudget, tasks }: EpicView): string {
  const { tokens: count = budget, usd } = configuredBudget ?? {};
  const bounds = [count && tokens({ tokens: count }), usd && cost({ tokens: 0, usd })].filter(Boolean).join(' or ');
  const grows = budget === BASE_TOKENS && tasks.length === 0;
  return grows ? `${bounds}, and ${tokens({ tokens: TOKENS_PER_TASK })} more for each planned task` : bounds;
}

/** All that approving a framing agrees to. @param forApproval Adds what only the person may see, such as hidden checks. */
export function framingSections(
  epic: EpicView,
  forApproval = epic.state === 'awaiting_approval',
): { title: string; text: string }[] {
  const { framing, amendment } = epic;
  if (!framing) return [];
  const budget = forApproval && budgetInWords(epic);
  const { decisions = [], summary, scope, approach, risks, may_touch, max_files } = framing;
  const grants = [
    ...may_touch.map((path) => `- changing the protected path ${path}`),
    ...(max_files === undefined ? [] : [`- changing up to ${plural(max_files, 'file')} in one task`]),
    ...(budget ? [`- spending up to ${budget}, after which the epic pauses`] : []),
  ];
  const sections = {
    ...(forApproval &&
      amendment && {
        Amendment: amendment.text,
        'What it changes': [
          ...amendment.changes.map(changeText),
          ...amendment.delayed.map(({ id, needs }) => `- delay ${id}: it waits for ${needs.join(', ')}`),
          ...amendment.checks.map(({ action, id }) => `- ${action} the check ${id}`),
          'All other tasks stay as they are.',
        ].join('\n'),
      }),
    Decisions: decisions
      .map(
        ({ question, choice, alternatives }) =>
          `- ${question} ${choice}${alternatives.length > 0 ? ` (Not: ${alternatives.join('; ')})` : ''}`,
      )
      .join('\n'),
    Summary: summary,
    Scope: scope,
    Approach: approach,
    Risks: risks.map((risk) => `- ${risk}`).join('\n'),
    Checks: forApproval ? epic.checks.map(checkText).join('\n') : '',
    'Approving also allows': grants.join('\n'),
  };
  return Object.entries(sections).flatMap(([title, text]) => (text ? { title, text } : []));
}

function changeText({ action, id, why, task }: PlanChangeView): string {
  const facts = [
    task?.mode === 'manual' && 'manual',
    !!task?.needs.length && `needs ${task.needs.join(', ')}`,
    !!task?.may_touch.length && `may change ${task.may_touch.join(', ')}`,
    action === 'change' && !!task?.max_files && `up to ${plural(task.max_files, 'file')}`,
  ].filter(Boolean);
  const heading = task && `${task.title}${facts.length > 0 ? ` (${facts.join('; ')})` : ''}`;
  return [
    `- ${action} ${id}${action === 'redo' ? ` with ${task?.id}` : ''}: ${why}`,
    ...[heading, task?.spec.trimEnd(), task?.check && `Check: ${task.check}`].flatMap((text) =>
      text ? indent(text, 4) : [],
    ),
  ].join('\n');
}

/** A person approves the command, so they see all of it, also where agents will not. */
function checkText({ id, run, files = {}, hidden, ...check }: CheckView): string {
  const brought = Object.entries(files).map(([path, text]) => `with ${path}:\n${indent(text.trimEnd())}`);
  return [
    `- ${id}${hidden ? ', hidden' : ''}: ${remarkOn(check)}`,
    ...[run, ...brought].map((text) => indent(text, 4)),
  ].join('\n');
}
