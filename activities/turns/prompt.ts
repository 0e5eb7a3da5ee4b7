// Fills the templates in ../prompts. What people and agents wrote goes in as data and is never read as a template.
import { lstatSync, readFileSync } from 'node:fs';
import Mustache from 'mustache';
import type { Brief, DiffPart, Landing, TaskBrief, TaskOutline } from '../../lib/core/brief.ts';
import type { Message } from '../../lib/core/mail.ts';
import { LESSONS_FILE } from '../../lib/core/names.ts';
import { pathInside } from '../../lib/host/inside.ts';
import { packageFile } from '../../lib/host/package.ts';
import type { Bench } from '../host/bench.ts';
import type { Work } from '../host/host.ts';
import type { TurnRequest } from './request.ts';

type View = Record<string, unknown>;

const EARLIER_DIFF_CHARS = 60_000;
const LESSONS_BYTES = 256 * 1024;

const templates = new Map<string, string>();

function template(name: string): string {
  if (!templates.has(name)) templates.set(name, readFileSync(packageFile(`activities/prompts/${name}.md`), 'utf8'));
  return templates.get(name) ?? '';
}

export function render(name: string, view: View): string {
  return Mustache.render(template(name), view, template, { escape: String });
}

export function messageText(message: Message): string {
  return render('message', messageView(message)).trim();
}

/** @param restart Whether a crash cut this turn short, and if so whether it goes on or starts again. */
export async function writePrompt(
  work: Work,
  bench: Bench,
  request: TurnRequest,
  restart?: 'resumed' | 'restarted',
): Promise<string> {
  const { blobs } = work.host.root;
  const { brief, correction } = request;
  const situation = {
    messages: request.messages.map(messageView),
    correction: correction && {
      error: correction.error,
      answer: blobs.get(correction.answer).slice(-EARLIER_DIFF_CHARS),
    },
    resumed: restart === 'resumed',
    restarted: restart === 'restarted',
    hasEdits: request.edits !== undefined,
  };
  if (request.session && request.briefed && !restart) return render('continue', situation);

  const { setup, gates, limits } = work.config;
  const common = {
    ...brief,
    goal: 'goal' in brief && blobs.get(brief.goal),
    lessons: lessonsIn(work.checkout) ?? lessonsIn(bench.workspace.path),
    gates: Object.entries({ build: gates.build, lint: gates.lint, test: gates.test }).flatMap(([name, command]) =>
      command ? { name, command } : [],
    ),
    installs: setup !== undefined && work.config.relock !== undefined,
    maxFiles: limits.max_files,
    protect: work.config.protect.join(', '),
  };
  return render(brief.kind, { ...common, ...(await particulars(work, brief)), ...situation });
}

async function particulars(work: Work, brief: Brief): Promise<View> {
  const { blobs } = work.host.root;
  const partView = ({ text, files, number, of }: DiffPart): View => ({
    number,
    of,
    split: of > 1,
    text: blobs.get(text),
    files: blobs.get(files),
  });
  switch (brief.kind) {
    case 'edit':
      return {
        task: await taskView(work, brief.task),
        landed: await Promise.all(brief.landed.map((landing) => landingView(work, landing))),
        earlier: brief.earlier.map(messageView),
      };
    case 'node':
      return { charter: blobs.get(brief.charter) };
    case 'resolve':
      return {};
    case 'frame':
      return {
        inventory: blobs.get(brief.inventory),
        rejected: brief.rejected.map(({ framing, note }) => ({ note, proposal: JSON.stringify(framing, null, 2) })),
      };
    case 'decompose':
      return {
        inventory: blobs.get(brief.inventory),
        maxFiles: brief.framing.max_files ?? work.config.limits.max_files,
        allowed: brief.framing.may_touch.join(', '),
      };
    case 'replan':
      return {
        task: await taskView(work, brief.task),
        board: brief.board.map(outlineView),
        allowed: brief.task.may_touch.join(', '),
        maxFiles: brief.task.maxFiles,
      };
    case 'review':
      return {
        part: partView(brief.part),
        landed: brief.landed.map((landing) => ({ ...landing, spec: landing.spec && blobs.get(landing.spec) })),
      };
    case 'confirm':
      return { finding: blobs.get(brief.finding.spec) };
    case 'signoff':
      return { part: partView(brief.part), board: brief.board.map(outlineView) };
  }
}

async function taskView({ host, site }: Work, task: TaskBrief): Promise<View> {
  const { setback } = task;
  const diff = setback?.commit ? await site.repository.git.patch(`${setback.commit}^`, setback.commit) : '';
  return {
    ...task,
    spec: task.spec && host.root.blobs.get(task.spec),
    scope: task.scope.join(', '),
    may_touch: task.may_touch.join(', '),
    setback: setback && {
      ...setback,
      demoted: setback.kind === 'demoted',
      diff: diff.slice(0, EARLIER_DIFF_CHARS),
      cut: diff.length > EARLIER_DIFF_CHARS,
    },
  };
}

async function landingView({ site }: Work, landing: Landing): Promise<View> {
  const files = await site.repository.git.changedFiles(`${landing.commit}^`, landing.commit);
  return { ...landing, files: files.slice(0, 30).join(', ') + (files.length > 30 ? ', …' : '') };
}

function outlineView(task: TaskOutline): View {
  return { ...task, needs: task.needs.join(', '), parent: task.parent ?? '' };
}

function messageView({ text, from, answers }: Message): View {
  return {
    text,
    answers: answers ?? '',
    byDefault: from === 'default',
    sender: from === 'person' ? 'the person who runs this fleet' : from,
  };
}

/** The checkout's own copy comes first, so that a lesson counts from the moment that a person accepts it. */
export function lessonsIn(folder: string): string | undefined {
  const path = pathInside(folder, LESSONS_FILE);
  const found = path && lstatSync(path, { throwIfNoEntry: false });
  return found && found.isFile() && found.size <= LESSONS_BYTES ? readFileSync(path, 'utf8').trim() : undefined;
}
