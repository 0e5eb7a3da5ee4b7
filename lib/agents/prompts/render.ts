// Fills the templates in ./templates. What people and agents wrote goes in as data and is never read as a template.
import { lstatSync, readFileSync } from 'node:fs';
import Mustache from 'mustache';
import { LESSONS_FILE } from '../../config/names.ts';
import type { Message } from '../../domain/messages.ts';
import { listProtected } from '../../protection/inspect-change.ts';
import type { StepContext } from '../../steps/worker-context.ts';
import { packageFile } from '../../system/package.ts';
import { pathInside } from '../../system/safe-path.ts';
import type { PooledWorkspace } from '../../workspace/pooled-workspace.ts';
import type { TurnRequest } from '../turn/request.ts';
import { checksView, promptView, messageView, type TemplateData } from './template-data.ts';

const LAST_ANSWER_CHARS = 60_000;
const LESSONS_BYTES = 256 * 1024;

const templates = new Map<string, string>();

function template(name: string): string {
  if (!templates.has(name))
    templates.set(name, readFileSync(packageFile(`lib/agents/prompts/templates/${name}.md`), 'utf8'));
  return templates.get(name) ?? '';
}

export function render(name: string, view: TemplateData): string {
  return Mustache.render(template(name), view, template, { escape: String });
}

export function messageText(message: Message): string {
  return render('message', messageView(message)).trim();
}

/** @param restart Whether a crash interrupted this turn, and if so whether it continues or starts again. */
export async function writePrompt(
  context: StepContext,
  pooled: PooledWorkspace,
  request: TurnRequest,
  restart?: 'resumed' | 'restarted',
): Promise<string> {
  const { blobs } = context.worker.root;
  const { promptInput, correction, followUp } = request;
  const situation = {
    messages: request.messages.map(messageView),
    correction: correction && {
      error: correction.error,
      answer: blobs.get(correction.answer).slice(-LAST_ANSWER_CHARS),
    },
    followUp: followUp && { ...followUp, [followUp.kind]: followUp },
    resumed: restart === 'resumed',
    restarted: restart === 'restarted',
    hasEdits: request.edits !== undefined,
  };
  if (request.session && request.briefed && !restart) return render('continue', situation);

  const { setup, relock, gates, limits, services = {} } = context.config;
  const common = {
    ...promptInput,
    goal: 'goal' in promptInput && blobs.get(promptInput.goal),
    checks: 'goal' in promptInput && checksView(context, promptInput),
    head: request.base,
    lessons: lessonsIn(context.checkout) ?? lessonsIn(pooled.workspace.path),
    gates: Object.entries({ build: gates.build, lint: gates.lint, test: gates.test }).flatMap(([name, command]) =>
      command ? { name, command } : [],
    ),
    services: Object.entries(services).map(([name, { run, env }]) => ({ name, run, env: Object.keys(env).join(', ') })),
    network: context.config.sandbox.network.join(', '),
    setup: setup ?? '',
    relock: relock ?? '',
    maxFiles: limits.max_files,
    protected:
      promptInput.kind === 'node'
        ? []
        : await listProtected(context.resources.repository.git, context.config, request.base),
  };
  return render(promptInput.kind, {
    ...common,
    ...(await promptView(context, promptInput, request.base)),
    ...situation,
  });
}

/** The checkout's own copy comes first, so that a lesson counts from the moment that a person accepts it. */
export function lessonsIn(folder: string): string | undefined {
  const path = pathInside(folder, LESSONS_FILE);
  const found = path && lstatSync(path, { throwIfNoEntry: false });
  return found && found.isFile() && found.size <= LESSONS_BYTES ? readFileSync(path, 'utf8').trim() : undefined;
}
