// The jobs of GitLab CI that judge a change.
import * as z from 'zod';
import { isRecord } from '../../fields.ts';
import { isReleaseName } from '../checks/known-programs.ts';
import type { ProjectFiles } from '../project-files.ts';
import { type CiJob, combinations, listOf, mapOf, parseCiFile, scalarOf } from './ci-job.ts';

export const GITLAB_FILE = '.gitlab-ci.yml';

type PipelineSection = Record<string, unknown>;

const REFERENCE = {
  tag: '!reference',
  collection: 'seq' as const,
  resolve: (path: { toJSON(): unknown }) => ({ reference: path.toJSON() }),
};
/** GitLab's own limit for `extends` and `!reference`. */
const MAX_DEPTH = 11;
const CHECKOUT_PATH = /(?<=\s)\/builds\/[\w.-]+\/[\w.-]+/g;
const NOT_FOR_CHANGES =
  /^\s*\$CI_COMMIT_TAG\b(?!\s*==\s*(?:null|""|''))[^|]*$|^[^|]*\$CI_PIPELINE_SOURCE\s*==\s*["'](?:schedule|web|trigger)[^|]*$/;

export function gitlabJobs(files: ProjectFiles, source: string): CiJob[] {
  const pipeline = load(files, source, new Set());
  const lines = (value: unknown, depth = 0): string[] =>
    listOf(value).flatMap((line) => {
      if (!isRecord(line) || depth > MAX_DEPTH) return scalarOf(line);
      return lines(
        listOf(line.reference).reduce((section, key) => mapOf(section)[scalarOf(key)], pipeline),
        depth + 1,
      );
    });
  const extended = (name: string, depth = 0): PipelineSection => {
    const job = mapOf(pipeline[name]);
    const parents = depth > MAX_DEPTH ? [] : listOf(job.extends).map((parent) => extended(scalarOf(parent), depth + 1));
    return [...parents, job].reduce(merged, {});
  };

  return Object.keys(pipeline).flatMap((name) => {
    const job = extended(name);
    if (name.startsWith('.') || !job.script || !judgesChanges(name, job)) return [];
    const before = job.before_script ?? mapOf(pipeline.default).before_script ?? pipeline.before_script;
    const script = lines([before, job.script]).join('\n').replace(CHECKOUT_PATH, '$$CI_PROJECT_DIR');
    const matrix = listOf(mapOf(job.parallel).matrix).flatMap((choices) => combinations(mapOf(choices)));
    return (matrix.length > 0 ? matrix : [{}]).map((picked) => {
      const variables = Object.entries({ ...mapOf(pipeline.variables), ...mapOf(job.variables), ...picked });
      const env = Object.fromEntries(variables.map(([key, value]) => [key, scalarOf(mapOf(value).value ?? value)]));
      return { source, steps: [{ script, folder: '', env }] };
    });
  });
}

/** A file, on top of the files of this repository that it includes. */
function load(files: ProjectFiles, path: string, seen: Set<string>): PipelineSection {
  if (seen.has(path)) return {};
  seen.add(path);
  // A file with inputs starts with a document that declares them.
  const parse = (text: string): unknown =>
    parseCiFile(text.replace(/^spec:\n[^]*?^---\n/m, ''), { customTags: [REFERENCE] });
  const own = mapOf(files.parse(path, parse, z.unknown()));
  const globs = listOf(own.include).map((entry) => scalarOf(mapOf(entry).local ?? entry).replace(/^\.?\//, ''));
  return [...files.find(...globs).map((other) => load(files, other, seen)), own].reduce(merged, {});
}

function merged(base: PipelineSection, over: PipelineSection): PipelineSection {
  const entries = Object.entries(over).map(([key, value]): [string, unknown] => {
    const earlier = base[key];
    return [key, isRecord(earlier) && isRecord(value) ? merged(earlier, value) : value];
  });
  return { ...base, ...Object.fromEntries(entries) };
}

function judgesChanges(name: string, job: PipelineSection): boolean {
  const isAutomatic = ({ when, allow_failure }: PipelineSection): boolean =>
    !/^(?:manual|never|on_failure)$/.test(scalarOf(when)) && allow_failure !== true;
  const rules = listOf(job.rules).map(mapOf);
  const only = listOf(mapOf(job.only).refs ?? job.only);
  return (
    !(job.environment || job.release || name === 'pages' || [name, scalarOf(job.stage)].some(isReleaseName)) &&
    isAutomatic(job) &&
    (rules.length === 0 || rules.some((rule) => isAutomatic(rule) && !NOT_FOR_CHANGES.test(scalarOf(rule.if)))) &&
    (only.length === 0 || only.some((ref) => !/^(?:tags|schedules|web|triggers)$/.test(scalarOf(ref))))
  );
}
