import { openAsk, sendMessage, TIERS } from '../../lib/client/messages.ts';
import type { Question } from '../../lib/domain/messages.ts';
import type { CliContext } from '../context.ts';

export async function inject(
  context: CliContext,
  node: string,
  text: string,
  { token }: { token?: string },
): Promise<void> {
  context.report(await sendMessage(context, node, text, token), ({ tier }) => `Tier ${tier}: ${TIERS[tier]}`);
}

export async function ask(
  context: CliContext,
  node: string,
  question: string,
  options: Omit<Question, 'question'>,
): Promise<void> {
  context.report(await openAsk(context, node, { question, ...options }), ({ token }) => token);
}
