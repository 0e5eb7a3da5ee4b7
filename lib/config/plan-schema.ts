import * as z from 'zod';
import { SIZES } from '../domain/task/sizes.ts';
import { oneLine } from '../text/format.ts';
import { quoted } from '../text/spelling.ts';
import { checkCommand, checksSchema } from './check-schema.ts';
import { checked, choice, expected, flag, matching, numeric, prose, section, trimmed, wholeNumber } from './fields.ts';
import { LIMITS } from './limits.ts';
import { globs, names } from './list-fields.ts';
import { epicNameFor, isEpicName, TASK_ID } from './names.ts';

const MAX_TITLE_LENGTH = 1000;
const ID_RULE = '1 to 64 letters, digits, ".", "_" or "-", starting with a letter or digit';

/** It goes into a pull request as it is, so it can hold nothing but the address. */
const ISSUE_URL = /^https?:\/\/[\w.-]{1,253}(?::\d{1,5})?(?:\/[\w.-]{1,255}){2,22}\/(?:issues|work_items)\/\d{1,12}$/;

const id = matching(TASK_ID, ID_RULE);

const title = checked((value) =>
  value.length > MAX_TITLE_LENGTH ? `is over ${MAX_TITLE_LENGTH} characters long; put the details in spec` : undefined,
).transform((value) => oneLine(value));

const state = z.preprocess(
  (value, context) => {
    if (typeof value === 'string' && /^in[ _-]progress$/i.test(value)) {
      context.addIssue('cannot be in_progress, which only Fleet sets; use ready, or mode: manual for your own work');
    }
    return value;
  },
  choice(['spec_needed', 'ready', 'done', 'dropped']),
);

/** All are optional, so that what a task leaves out can come from `defaults`. */
const inheritable = {
  title: title.optional().describe('One line, for the subject of the commit. Default: the id.'),
  spec: prose.optional().describe('What to do, and how to tell that it is done.'),
  mode: choice(['auto+', 'auto', 'manual'])
    .optional()
    .describe('Fleet runs `auto` tasks, and `auto+` ones first. Default: `manual`, for a person.'),
  reason: title.optional().describe('Why a `manual` task needs a person. `fleet status` shows it.'),
  state: state.optional().describe('Default: `ready` with a spec, else `spec_needed`.'),
  priority: numeric(z.number(expected('a number')))
    .optional()
    .describe('Lower goes first. Default: 5.'),
  size: choice([...SIZES])
    .optional()
    .describe('How much work it is. Tasks on the longest expected chain start first. Default: `medium`.'),
  needs: names(trimmed).optional().describe('Ids of the tasks that must be done first.'),
  scope: globs.optional().describe('Paths or globs that it should change. Tasks that overlap never run together.'),
  tests: flag.optional().describe('`false` skips lint and test in the attempt, never at the wave gate.'),
  check: checkCommand.optional().describe('A shell command that is the last gate of its attempts.'),
  max_files: wholeNumber(1).optional().describe('The most files that it may change. Default: `limits.max_files`.'),
  may_touch: globs.optional().describe('Protected paths that it may change.'),
  agent: trimmed.optional().describe('The agent from fleet.yaml that runs it. Default: the worker.'),
  parent: id.optional().describe('Its feature: a task that is never run, and is done when its children are.'),
};

const taskSchema = section({
  id: id.describe(`Unique in the plan: ${ID_RULE}.`),
  ...inheritable,
  closes: matching(ISSUE_URL, "an issue's URL, such as https://github.com/OWNER/NAME/issues/1")
    .optional()
    .describe('The URL of an issue that the pull request closes if this task is done.'),
});

export const tasksSchema = z
  .array(taskSchema, expected('a list, with "- " before each task'))
  .max(LIMITS.tasks, 'has too many entries: the limit is 5,000 tasks');

export const planSchema = section({
  name: checked((name) =>
    isEpicName(name) ? undefined : `must fit in a branch name, as ${epicNameFor(name)} would; ${quoted(name)} does not`,
  ).describe("The epic's id. Its branch is `fleet/<name>`."),
  goal: prose.default('').describe('What the epic is for. Every prompt includes it.'),
  checks: checksSchema.optional().describe('Commands that say whether the goal is met. All must be green at the end.'),
  defaults: section(inheritable).optional().describe('Fields for every task that does not set them itself.'),
  tasks: tasksSchema.min(1, 'needs at least one task').describe('The tasks. Their order breaks ties.'),
});

export type WrittenTask = z.output<typeof taskSchema>;
export type WrittenPlan = z.output<typeof planSchema>;
