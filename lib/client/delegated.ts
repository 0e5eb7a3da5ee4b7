// All that a person's own coding agent may change. None of it approves, allows, accepts or merges anything.
import { FleetError } from '../errors.ts';
import type { ClientContext } from './context.ts';
import { commandEpic, currentEpic } from './epic-commands.ts';
import { findEpic } from './lookup.ts';
import { sendMessage, TIERS } from './messages.ts';
import { readRunRequest, startEpic } from './start-epic.ts';

/** There is no way to give a plan, since a plan counts as approved. @returns The epic's name. */
export async function startFromGoal(context: ClientContext, goal: string, name?: string): Promise<string> {
  const request = await readRunRequest(context, goal, { name });
  // Starting the same goal again would resume an epic whose workflow an operator has terminated.
  const known = context.isUsed && findEpic(context.journal, request.name);
  if (known)
    throw new FleetError(`There is an epic named ${known.id}, which is ${known.state}.`, 'Choose another name.');
  return (await startEpic(context, request, {})).id;
}

export async function pauseEpic(context: ClientContext, id: string): Promise<void> {
  await commandEpic(context, id, { type: 'pause' });
  // This returns once the journal shows the pause.
  await currentEpic(context, id);
}

/** With a token, it answers that ask. @returns How far the message has got. */
export async function sendAsAgent(context: ClientContext, node: string, text: string, token?: string): Promise<string> {
  return TIERS[(await sendMessage(context, node, text, token, 'agent')).tier];
}
