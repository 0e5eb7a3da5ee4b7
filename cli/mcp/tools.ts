// All that `fleet mcp` offers. What changes anything goes through lib/client/delegated.ts.
import * as z from 'zod';
import type { ClientContext } from '../../lib/client/context.ts';
import { pauseEpic, sendAsAgent, startFromGoal } from '../../lib/client/delegated.ts';
import { waitForPerson } from '../../lib/client/status/wait-for-person.ts';
import { diffText, eventsText, logsText, statusText } from './results.ts';

/** Agent programs and SDK clients give up on a call after 60 s by default. */
const MAX_WAIT_SECONDS = 50;

interface McpTool<Input> {
  description: string;
  input: z.ZodType<Input>;
  readOnly: boolean;
  run(this: void, context: ClientContext, input: Input, signal: AbortSignal): string | Promise<string>;
}

/** Types `run` by `input`. */
const tool = <Input>(definition: McpTool<Input>): McpTool<unknown> => definition;

const epic = z.string().describe("The epic's name.");
const task = z.string().describe("A task's id.");
const node = z.string().describe('A task as EPIC/TASK, or EPIC/architect while the goal is being framed.');
const attempt = z.int().min(1).optional().describe('Only this attempt at the task.');

export const TOOLS = {
  start: tool({
    description:
      'Start an epic from a goal, in this repository. An architect frames it, which costs model tokens. No code is written until the person approves that framing.',
    input: z.strictObject({
      goal: z.string().describe('What to build, with all that the architect needs to know. It does not see your chat.'),
      name: z.string().optional().describe("A new name for the epic. By default, the goal's first words."),
    }),
    readOnly: false,
    run: async (context, { goal, name }) => statusText(context, await startFromGoal(context, goal, name)),
  }),
  status: tool({
    description: 'Show what needs the person, what runs and what it has cost: for all epics, or for one in full.',
    input: z.strictObject({ epic: epic.optional() }),
    readOnly: true,
    run: (context, { epic }) => statusText(context, epic),
  }),
  wait: tool({
    description:
      'Wait until an epic needs the person or ends, an agent asks something, or the time is up. Then show its status.',
    input: z.strictObject({ epic, seconds: z.int().min(1).max(MAX_WAIT_SECONDS).default(MAX_WAIT_SECONDS) }),
    readOnly: true,
    async run(context, { epic, seconds }, signal) {
      await waitForPerson(context, epic, seconds * 1000, signal);
      return statusText(context, epic);
    },
  }),
  events: tool({
    description: 'List what has happened to an epic, one numbered line for each event. By default, the latest.',
    input: z.strictObject({ epic, after: z.int().min(0).optional().describe('List those after this number.') }),
    readOnly: true,
    run: (context, { epic, after }) => eventsText(context, epic, after),
  }),
  logs: tool({
    description: "Show the end of the output of a task's agent and gates, and why Fleet sent it back or stopped it.",
    input: z.strictObject({ epic, task, attempt }),
    readOnly: true,
    run: (context, { epic, task, attempt }) => logsText(context, epic, task, attempt),
  }),
  diff: tool({
    description: 'Show what an epic, or one of its tasks, has changed. A long patch comes in parts.',
    input: z.strictObject({ epic, task: task.optional(), attempt, part: z.int().min(1).default(1) }),
    readOnly: true,
    run: diffText,
  }),
  message: tool({
    description:
      "Send a message to the agent that works on a task. It is told that this is from you, the person's agent.",
    input: z.strictObject({ node, text: z.string() }),
    readOnly: false,
    run: (context, { node, text }) => sendAsAgent(context, node, text),
  }),
  answer: tool({
    description:
      "Answer an agent's question, by the token that status shows. It takes one answer, so if you do not know what the person wants, ask them first.",
    input: z.strictObject({ node, token: z.string(), text: z.string() }),
    readOnly: false,
    run: (context, { node, token, text }) => sendAsAgent(context, node, text, token),
  }),
  pause: tool({
    description: 'Let the running attempts of an epic finish, and start no more. Only the person can resume it.',
    input: z.strictObject({ epic }),
    readOnly: false,
    async run(context, { epic }) {
      await pauseEpic(context, epic);
      return statusText(context, epic);
    },
  }),
};
