import type { TaskBrief } from '../../lib/core/brief.ts';
import type { Job } from '../../lib/core/job.ts';
import { isLockfile } from '../../lib/core/manifests.ts';
import type { Red } from '../../lib/core/policy.ts';
import { literalScope, matchesAny } from '../../lib/core/scope.ts';
import { shellWord } from '../../lib/core/shell-word.ts';
import { plural } from '../../lib/core/text.ts';
import type { Host } from '../host/host.ts';
import { protectedChanges } from './protection.ts';

export interface ScopeRequest {
  job: Job;
  epic: string;
  task: TaskBrief;
  base: string;
  commit: string;
}

export interface ScopeResult {
  red?: Red;
  files: string[];
  /** Whether the change affects what `setup` installs. */
  manifests: boolean;
}

export interface ScopeActivities {
  /** Only reads two commits, so running it twice is safe. */
  scope(request: ScopeRequest): Promise<ScopeResult>;
}

const NAMED_FILES = 20;

export function scopeActivities(host: Host): ScopeActivities {
  return {
    async scope({ job, epic, task, base, commit }) {
      const { repository, manifests } = await host.site(job);
      const { git } = repository;
      const { config } = host.settings(job);
      const files = await repository.changedFiles(base, commit);
      const red = (...lines: string[]): ScopeResult => ({
        red: { gate: 'scope', reason: lines.join('\n') },
        files: [],
        manifests: false,
      });
      const edit = `fleet task edit ${epic} ${task.id}`;

      if (files.length === 0) return red('scope: the agent changed no file');
      const counted = files.filter((path) => !isLockfile(path));
      if (counted.length > task.maxFiles) {
        return red(
          `scope: ${plural(counted.length, 'file')} changed, and the limit is ${task.maxFiles}`,
          ...counted.slice(0, NAMED_FILES),
          `A person can allow it: ${edit} --max-files ${counted.length}`,
        );
      }
      const guarded = await protectedChanges({ git, config, base, commit, files });
      const refused = guarded.filter(({ path }) => !matchesAny(task.may_touch, path)).slice(0, NAMED_FILES);
      if (refused.length > 0) {
        const allowed = [...task.may_touch, ...refused.map(({ path }) => literalScope(path))];
        return red(
          'scope: this task may not make these changes',
          ...refused.map(({ path, why }) => `${path}: ${why}`),
          `A person can allow them: ${edit} --may-touch ${allowed.map(shellWord).join(' ')}`,
        );
      }
      if (!config.setup && !config.relock) return { files, manifests: false };
      const [before, after] = await Promise.all([manifests.at(base), manifests.at(commit)]);
      return { files, manifests: before !== after };
    },
  };
}
