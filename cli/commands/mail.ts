import type { Question, Tier } from '../../lib/domain/messages.ts';
import type { Context } from '../context.ts';
import { openAsk, sendMessage } from '../../lib/client/messages.ts';

export const TIERS: Record<Tier, string> = {
  A: 'The agent has seen it, in its running turn.',
  B: 'It is queued, and the agent gets it with its next turn at the latest.',
  C: 'It waits in the journal for a supervisor.',
};

export async function inject(
  context: Context,
  node: string,
  text: string,
  { token }: { token?: string },
): Promise<void> {
  context.report(await sendMessage(context, node, text, token), ({ tier }) => `Tier ${tier}: ${TIERS[tier]}`);
}

export async function ask(
  context: Context,
  node: string,
  question: string,
  options: Omit<Question, 'question'>,
): Promise<void> {
  context.report(await openAsk(context, node, { question, ...options }), ({ token }) => token);
}
