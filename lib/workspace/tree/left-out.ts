import { LIMITS } from '../../config/limits.ts';

/** An edit that is in no commit. */
export interface LeftOut {
  path: string;
  why: string;
}

export const WHY = {
  misnamed: 'its name is not UTF-8',
  large: `a new file may have ${LIMITS.newFileBytes >> 20} MiB`,
  grown: `a file may not grow past ${LIMITS.newFileBytes >> 20} MiB`,
  nested: 'a folder may hold no repository of its own',
  submodule:
    'Fleet cannot store a change inside a submodule. It can be moved to another commit, or removed with git rm',
  unknownCommit: (commit: string, fetch: string): string =>
    `the user's copy of this submodule lacks the commit ${commit}. If it is published, they can download it: ${fetch}`,
  ignored: (pattern: string): string =>
    `the ignore rule "${pattern}" covers it, so it was not kept. If it belongs to the change, write it again and run git add -f on it`,
  placed: 'it lies in a folder that setup writes or that the sandbox config names, so it was not kept',
  lfsContent: 'it is a Git LFS pointer to content that the repository lacks. Write the content itself',
  lfsOnRunner: 'Git LFS content does not travel from a remote runner',
  lfsNotSetUp: "Git LFS is not set up in the user's repository. They can run: git lfs install",
  filtered: (filter: string): string => `Fleet cannot store a file that goes through the git filter ${filter}`,
};
