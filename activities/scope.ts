import {
  type ChangeLimits,
  permissionFor,
  type PermissionRequest,
  withAllowance,
} from '../lib/domain/attempt/permission.ts';
import { markersLeft, type Red } from '../lib/domain/policy.ts';
import { type ChangeInspection, inspectChange } from '../lib/protection/inspect-change.ts';
import type { JobContext } from '../lib/steps/worker-context.ts';
import { pathsWithMarkers } from '../lib/vcs/merge.ts';

export interface ScopeRules {
  limits: ChangeLimits;
  /** The paths that were handed over with conflict markers, and the change that conflicted with the base. */
  conflicts?: { paths: string[]; with: string };
}

export interface ScopeRequest extends ScopeRules {
  base: string;
  commit: string;
  /** Set if `commit` is what the project's own fixers made of a commit that needed no further permission. */
  isFixed?: boolean;
}

export interface ScopeResult extends Pick<ChangeInspection, 'files' | 'flags' | 'earlierTests' | 'protectedEdits'> {
  red?: Red;
  permission?: PermissionRequest;
  /** Whether the change affects what `setup` installs. */
  manifests: boolean;
}

/** Only reads commits and writes a tree that nothing points at, so running it twice is safe. */
export async function checkScope({ git, manifests, config }: JobContext, request: ScopeRequest): Promise<ScopeResult> {
  const { limits, base, commit, conflicts, isFixed } = request;
  const change = await inspectChange({ git, config, base, commit, mayTouch: limits.may_touch });
  const marked = conflicts ? await pathsWithMarkers(git, commit, conflicts.paths, [base, conflicts.with]) : [];
  const allowed = withAllowance(limits.allowed, { edits: isFixed ? change.protectedEdits : [] });
  const installs = config.setup !== undefined || config.relock !== undefined;
  return {
    files: change.files,
    flags: change.flags,
    earlierTests: change.earlierTests,
    red: marked.length > 0 ? markersLeft(marked) : undefined,
    permission: permissionFor(change, { ...limits, allowed }),
    protectedEdits: change.protectedEdits,
    manifests: installs && (await manifests.at(base)) !== (await manifests.at(commit)),
  };
}
