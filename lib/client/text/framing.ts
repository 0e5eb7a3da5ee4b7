import { BASE_TOKENS, TOKENS_PER_TASK } from '../../domain/epic/budget.ts';
import { plural } from '../../text/format.ts';
import type { EpicView } from '../status/epic-view.ts';
import { cost, tokens } from './units.ts';

/** The bound at which the epic pauses. Fleet's own grows once there are tasks. */
export function budgetInWords({ budget, configuredBudget, tasks }: EpicView): string {
  const { tokens: count = budget, usd } = configuredBudget ?? {};
  const bounds = [count && tokens({ tokens: count }), usd && cost({ tokens: 0, usd })].filter(Boolean).join(' or ');
  const grows = budget === BASE_TOKENS && tasks.length === 0;
  return grows ? `${bounds}, and ${tokens({ tokens: TOKENS_PER_TASK })} more for each planned task` : bounds;
}

/** All that approving a framing agrees to. */
export function framingSections(epic: EpicView): { title: string; text: string }[] {
  const { framing } = epic;
  if (!framing) return [];
  const budget = epic.state === 'awaiting_approval' && budgetInWords(epic);
  const { summary, scope, approach, risks, may_touch, max_files } = framing;
  const grants = [
    ...may_touch.map((path) => `- changing the protected path ${path}`),
    ...(max_files === undefined ? [] : [`- changing up to ${plural(max_files, 'file')} in one task`]),
    ...(budget ? [`- spending up to ${budget}, after which the epic pauses`] : []),
  ];
  const sections = {
    Summary: summary,
    Scope: scope,
    Approach: approach,
    Risks: risks.map((risk) => `- ${risk}`).join('\n'),
    'Approving also allows': grants.join('\n'),
  };
  return Object.entries(sections).flatMap(([title, text]) => (text ? { title, text } : []));
}
