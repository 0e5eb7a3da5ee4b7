// What a change needs a person's yes for, and what they have said yes to.
import { plural } from '../core/text.ts';

export interface PermissionRequest {
  /** What `status` lists. For too many files, all of them. */
  paths: string[];
  /** Every cause, one to a line. */
  reason: string;
  /** What `fleet allow` grants. */
  allowance: Allowance;
}

export interface Allowance {
  /** Protected paths and removed tests, each by its exact name. */
  paths: string[];
  /** Files that do not count towards `max_files`. */
  files: number;
}

/** What a change is held to. */
export interface ChangeLimits {
  may_touch: string[];
  maxFiles: number;
  allowed?: Allowance;
}

interface InspectedChange {
  files: string[];
  fileCount: number;
  protectedPaths: { path: string; why: string }[];
}

const NAMED_PATHS = 50;

/** Undefined if the change needs no permission beyond what it has. */
export function permissionFor(change: InspectedChange, limits: ChangeLimits): PermissionRequest | undefined {
  const { paths: granted = [], files: extra = 0 } = limits.allowed ?? {};
  const refused = change.protectedPaths.filter(({ path }) => !granted.includes(path));
  const tooMany = change.fileCount > limits.maxFiles + extra;
  if (!tooMany && refused.length === 0) return undefined;

  const paths = refused.map(({ path }) => path);
  const causes = [
    ...(tooMany ? [`${plural(change.fileCount, 'file')} changed, and the limit is ${limits.maxFiles + extra}`] : []),
    ...refused.slice(0, NAMED_PATHS).map(({ path, why }) => `${path}: ${why}`),
    ...(refused.length > NAMED_PATHS ? [`and ${plural(refused.length - NAMED_PATHS, 'more protected path')}`] : []),
  ];
  return {
    paths: tooMany ? change.files : paths,
    reason: causes.join('\n'),
    allowance: { paths, files: tooMany ? change.fileCount : 0 },
  };
}

export function withAllowance(before: Allowance | undefined, { paths, files }: Allowance): Allowance {
  return { paths: [...(before?.paths ?? []), ...paths], files: Math.max(before?.files ?? 0, files) };
}
