import * as z from 'zod';
import { oneLine, visible } from '../text/format.ts';
import { quoted } from '../text/spelling.ts';
import { checked, command, expected, flag, matching, prose, section } from './fields.ts';
import { LIMITS } from './limits.ts';
import { TASK_ID } from './names.ts';

const ABOUT_CHARS = 1000;

const PATH_BYTES = 255;

/** A terminal would not show the person all that they approve. */
const unprintable = (text: string): string | undefined =>
  visible(text) === text ? undefined : 'has a control character; write it as an escape, such as \\033';

/** Linux refuses an argument over 128 KiB. */
export const checkCommand = checked(
  (line) =>
    Buffer.byteLength(line) > LIMITS.messageBytes ? 'is over 64 KiB long; put the script in files' : unprintable(line),
  command,
);

const isPlainPath = (path: string): boolean =>
  Buffer.byteLength(path) <= PATH_BYTES &&
  path === oneLine(path) &&
  path.split('/').every((part) => !/^(?:\.{0,2}|\.git|\.jj)$|\\/i.test(part));

const files = z
  .record(z.string(), checked(unprintable, prose), expected('paths, each with the text of its file'))
  .superRefine((value, context) => {
    const paths = Object.keys(value);
    for (const path of paths) {
      if (!isPlainPath(path))
        context.addIssue(`must have relative paths outside .git, such as test/goal.js, not ${quoted(path)}`);
      else if (paths.some((other) => other.startsWith(`${path}/`)))
        context.addIssue(`has ${quoted(path)} as a file and as a folder`);
    }
  });

const checkSchema = section({
  id: matching(TASK_ID, 'up to 64 letters, digits, ".", "_" or "-"').describe('Unique among the checks.'),
  about: checked((text) => (text.length > ABOUT_CHARS ? `is over ${ABOUT_CHARS} characters long` : undefined))
    .transform((text) => oneLine(text))
    .describe('What must hold. Every agent is shown this.'),
  run: checkCommand.describe('A shell command that exits 0 if it does.'),
  hidden: flag.optional().describe('`true` keeps `run` and `files` from every agent.'),
  files: files.optional().describe('Text by path. These files are in the workspace only while it runs.'),
});

export const checksSchema = z
  .array(checkSchema, expected('a list, with "- " before each check'))
  .max(LIMITS.checks, `has too many entries: the limit is ${LIMITS.checks} checks`)
  .superRefine((checks, context) => {
    for (const [index, { id }] of checks.entries()) {
      if (checks.findIndex((check) => check.id === id) < index)
        context.addIssue({ code: 'custom', path: [index, 'id'], message: `${quoted(id)} is that of an earlier check` });
    }
  });
