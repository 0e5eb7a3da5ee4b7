import { LIMITS } from '../../core/limits.ts';

/** An edit that is in no commit. */
export interface LeftOut {
  path: string;
  why: string;
}

export interface Saved {
  commit: string;
  leftOut: LeftOut[];
}

export const WHY = {
  misnamed: 'its name is not UTF-8',
  large: `a new file may have ${LIMITS.newFileBytes >> 20} MiB`,
  nested: 'a folder may hold no repository of its own',
  submodule: 'Fleet cannot store a change to a submodule',
  filtered: (filter: string): string =>
    `Fleet cannot store a file that goes through ${filter === 'lfs' ? 'Git LFS' : `the git filter ${filter}`}`,
};

export const NOT_JJ = ['--exclude', '/.jj'];

/** What writes a workspace's files and reads its edits: jj, or git for a tree that jj would get wrong. */
export interface Files {
  /** The commit that holds the edits, if a crash came just after it was made. Otherwise the one that they are on. */
  recover(base: string): Promise<string>;
  restore(from: string, paths: string[]): Promise<void>;
  /** Files that are new or may differ from the last checkout, found without storing any of them. */
  editedFiles(): Promise<string[]>;
  /** Nothing at or beneath the paths in `unseen` is stored on the way. */
  isEdited(unseen: string[]): Promise<boolean>;
  commit(message: string): Promise<Saved>;
  /** Files and whole folders that the commit lacks, ignored ones too. Folders end with a slash. */
  untracked(): Promise<string[]>;
}
