// What a change needs a person's yes for, and what they have said yes to.
import { plural } from '../../text/format.ts';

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
  /** A digest of each edit to a protected path. Another edit to the same path needs another yes. */
  edits: string[];
  /** Files that do not count towards `max_files`. */
  files: number;
}

/** A request that a person has refused. */
export interface Denial {
  reason: string;
  edits: string[];
  note: string;
}

/** What a change is held to. */
export interface ChangeLimits {
  may_touch: string[];
  maxFiles: number;
  allowed?: Allowance;
}

export interface InspectedChange {
  /** Every changed path, both sides of a rename included. */
  files: string[];
  /** What counts towards max_files: a rename is one file, and lockfiles do not count. */
  fileCount: number;
  /** What needs a person's permission: fleet.yaml, .fleet/, `protect`, and the scripts and settings behind a gate. */
  protectedPaths: { path: string; why: string }[];
  /** A digest of each of their patches, without line numbers, so that it mostly stays the same in a rebase. */
  protectedEdits: string[];
}

const NAMED_PATHS = 50;

/** Undefined if the change needs no permission beyond what it has. */
export function permissionFor(change: InspectedChange, limits: ChangeLimits): PermissionRequest | undefined {
  const { paths: named = [], edits: seen = [], files: extra = 0 } = limits.allowed ?? {};
  const edits = change.protectedEdits;
  const isAsSeen = edits.every((edit) => seen.includes(edit));
  const refused = change.protectedPaths.filter(({ path }) => !isAsSeen || !named.includes(path));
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
    allowance: { paths, edits, files: tooMany ? change.fileCount : 0 },
  };
}

export function withAllowance(before: Allowance | undefined, more: Partial<Allowance>): Allowance {
  const union = (key: 'paths' | 'edits'): string[] => [...new Set([...(before?.[key] ?? []), ...(more[key] ?? [])])];
  return { paths: union('paths'), edits: union('edits'), files: Math.max(before?.files ?? 0, more.files ?? 0) };
}

/** A change that is smaller or edits the paths in another way is a new question. */
export function isDenied({ reason, allowance }: PermissionRequest, denials: Denial[] = []): boolean {
  return denials.some((denial) => denial.reason === reason && denial.edits.join() === allowance.edits.join());
}
