import { LIMITS } from '../../config/limits.ts';

/** An edit that is in no commit. */
export interface LeftOut {
  path: string;
  why: string;
}

export interface Saved {
  commit: string;
  leftOut: LeftOut[];
}

/** What says that an ignored file is part of a change. */
export interface Wanted {
  /** Those that were added with `git add -f`, which are committed. */
  forced: string[];
  /** The task's scope. Where there is one, even an empty one, ignored files that seem to be source are reported. */
  scope?: string[];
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

export const NOT_JJ = ['--exclude', '/.jj'];

/** What writes a workspace's files and reads its edits: jj, or git for a tree that jj would get wrong. */
export interface Files {
  /** The commit that holds the edits, if a crash came just after it was made. Otherwise the one that they are on. */
  recover(base: string, forced: string[]): Promise<string>;
  restore(from: string, paths: string[]): Promise<void>;
  /** Files that are new or may differ from the last checkout, found without storing any of them. */
  editedFiles(): Promise<string[]>;
  /** Nothing at or beneath the paths in `unseen` is stored on the way. */
  isEdited(unseen: string[]): Promise<boolean>;
  commit(message: string, wanted: Wanted): Promise<Saved>;
  /** Files and whole folders that the commit lacks, ignored ones too. Folders end with a slash. */
  untracked(): Promise<string[]>;
}
