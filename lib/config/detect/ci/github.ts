// The jobs of GitHub Actions that judge a change. Gitea and Forgejo use the same format.
import * as z from 'zod';
import { isReleaseName } from '../checks/known-programs.ts';
import type { ProjectFiles } from '../project-files.ts';
import { CI_ONLY, type CiJob, type CiStep, combinations, listOf, mapOf, parseCiFile, scalarOf } from './ci-job.ts';
import { type ExpressionContext, holds, interpolate } from './github-expressions.ts';

export const WORKFLOW_FILES = '.{github,gitea,forgejo}/workflows/*.{yml,yaml}';

/** The commands that well-known actions run, from their inputs. */
const ACTIONS: Record<string, (inputs: Record<string, string>) => string> = {
  'golangci/golangci-lint-action': ({ args = '' }) => `golangci-lint run ${args}`,
  'dominikh/staticcheck-action': () => 'staticcheck ./...',
  'pre-commit/action': ({ extra_args = '--all-files' }) => `pre-commit run ${extra_args}`,
  'psf/black': ({ options = '--check', src = '.' }) => `black ${options} ${src}`,
  'astral-sh/ruff-action': ({ args = 'check', src = '' }) => `ruff ${args} ${src}`,
  'chartboost/ruff-action': ({ args = 'check', src = '' }) => `ruff ${args} ${src}`,
  'actions-rs/cargo': ({ command = '', args = '' }) => `cargo ${command} ${args}`,
  'actions-rs/clippy-check': ({ args = '' }) => `cargo clippy ${args}`,
  'actions-rust-lang/rustfmt': () => 'cargo fmt --all --check',
  'gradle/gradle-build-action': ({ arguments: tasks = '' }) => `./gradlew ${tasks}`,
};
const OTHER_SYSTEM = /windows|macos/i;
const UNSTABLE = /^(?:nightly|beta|tip|(?:\w+-)?head|.*-dev)$/;
/** How deep workflows and actions may call each other. */
const MAX_DEPTH = 4;

const load = (files: ProjectFiles, path: string): Record<string, unknown> =>
  mapOf(files.parse(path, parseCiFile, z.unknown()));

export function githubJobs(files: ProjectFiles, source: string): CiJob[] {
  const { on } = load(files, source);
  const events = typeof on === 'string' || Array.isArray(on) ? listOf(on) : Object.keys(mapOf(on));
  const push = mapOf(mapOf(on).push);
  const isForTags = 'tags' in push && !('branches' in push) && !('branches-ignore' in push);
  const event = ['pull_request', 'merge_group', ...(isForTags ? [] : ['push'])].find((name) => events.includes(name));
  return event ? jobsOf(files, source, { matrix: {}, env: {}, inputs: {}, event }, 0) : [];
}

function jobsOf(files: ProjectFiles, source: string, caller: ExpressionContext, depth: number): CiJob[] {
  const workflow = load(files, source);
  const inputs = { ...defaultsOf(mapOf(mapOf(workflow.on).workflow_call).inputs), ...caller.inputs };
  return Object.entries(mapOf(workflow.jobs)).flatMap(([id, value]) => {
    const job = mapOf(value);
    if (isReleaseName(id) || (job.environment && !/test|ci\b/i.test(JSON.stringify(job.environment)))) return [];
    const runs = matrixOf(mapOf(job.strategy).matrix)
      .map((matrix) => withEnv(withEnv({ ...caller, inputs, matrix }, workflow.env), job.env))
      .filter((context) => counts(job, context) && !OTHER_SYSTEM.test(interpolate(listOf(job['runs-on'])[0], context)));
    return runs.flatMap((context) => {
      const called = localPath(job.uses);
      if (called && depth < MAX_DEPTH)
        return jobsOf(files, called, { ...context, env: {}, inputs: inputsOf(job.with, context) }, depth + 1);
      const defaults = { ...mapOf(mapOf(workflow.defaults).run), ...mapOf(mapOf(job.defaults).run) };
      const steps = listOf(job.steps).map((step) => ({ ...(mapOf(step).run ? defaults : {}), ...mapOf(step) }));
      // Such a job tests another project against this one.
      const isDownstream = steps.some(
        ({ uses, with: given }) =>
          scalarOf(uses).startsWith('actions/checkout') &&
          /^[\w-]+\//.test(scalarOf(mapOf(given).repository)) &&
          !mapOf(given).path,
      );
      return isDownstream ? [] : { source, steps: stepsOf(files, steps, context, depth) };
    });
  });
}

function stepsOf(files: ProjectFiles, steps: unknown[], outer: ExpressionContext, depth: number): CiStep[] {
  return steps.map(mapOf).flatMap((step) => {
    const context = withEnv(outer, step.env);
    if (!counts(step, context) || !/^(?:$|(?:ba)?sh\b)/.test(interpolate(step.shell, context))) return [];
    const inputs = textsOf(step.with, context);
    const local = localPath(step.uses);
    if (local !== undefined && depth < MAX_DEPTH) {
      const [path = ''] = ['yml', 'yaml']
        .map((ending) => `${local}/action.${ending}`)
        .filter((each) => files.has(each));
      const action = load(files, path);
      const inner = { ...context, inputs: { ...defaultsOf(action.inputs), ...inputs } };
      return stepsOf(files, listOf(mapOf(action.runs).steps), inner, depth + 1);
    }
    const [, action] = Object.entries(ACTIONS).find(([name]) => scalarOf(step.uses).startsWith(`${name}@`)) ?? [];
    const script = action ? action(inputs).replaceAll('\n', ' ') : interpolate(step.run, context);
    const folder = inputs['working-directory'] ?? interpolate(step['working-directory'], context);
    return { script, folder: folder.replace('${GITHUB_WORKSPACE}', '.'), env: context.env };
  });
}

/** Whether a job or a step runs, and may not fail. */
const counts = (item: Record<string, unknown>, context: ExpressionContext): boolean =>
  holds(item.if, context) !== false && holds(item['continue-on-error'], context) !== true;

function matrixOf(value: unknown): Record<string, unknown>[] {
  const { include, exclude, ...axes } = mapOf(value);
  const same = (a: unknown, b: unknown): boolean => JSON.stringify(a) === JSON.stringify(b);
  const fits = (run: Record<string, unknown>, entry: unknown, names = Object.keys(mapOf(entry))): boolean =>
    names.every((name) => !(name in mapOf(entry)) || same(run[name], mapOf(entry)[name]));
  const listed = Object.entries(axes).map(([name, values]): [string, unknown] => [
    name,
    Array.isArray(values) ? values : CI_ONLY,
  ]);
  const runs =
    listed.length === 0
      ? []
      : combinations(Object.fromEntries(listed)).filter((run) => !listOf(exclude).some((entry) => fits(run, entry)));
  const added = listOf(include).filter((entry) => {
    const extended = runs.filter((run) => fits(run, entry, Object.keys(axes)));
    for (const run of extended) Object.assign(run, mapOf(entry));
    return extended.length === 0;
  });
  const all = [...runs, ...added.map(mapOf)];
  const stable = all.filter((run) => !Object.values(run).some((each) => UNSTABLE.test(scalarOf(each))));
  return stable.length > 0 ? stable : all.length > 0 ? all : [{}];
}

const localPath = (uses: unknown): string | undefined => /^\.\/(.*)/.exec(scalarOf(uses))?.[1];

const textsOf = (values: unknown, context: ExpressionContext): Record<string, string> =>
  Object.fromEntries(Object.entries(mapOf(values)).map(([name, value]) => [name, interpolate(value, context)]));

/** A workflow's inputs keep their types: the text `false` would count as true. */
const inputsOf = (values: unknown, context: ExpressionContext): Record<string, unknown> =>
  Object.fromEntries(
    Object.entries(textsOf(values, context)).map(([name, text]) => [name, text === 'false' ? false : text]),
  );

const defaultsOf = (inputs: unknown): Record<string, unknown> =>
  Object.fromEntries(Object.entries(mapOf(inputs)).map(([name, input]) => [name, mapOf(input).default]));

const withEnv = (context: ExpressionContext, env: unknown): ExpressionContext => ({
  ...context,
  env: { ...context.env, ...textsOf(env, context) },
});
