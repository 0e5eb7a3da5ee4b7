// A forge is a service that hosts repositories and their pull requests, such as GitHub.

/** The repository that a branch is pushed to. */
export interface ForgeRepository {
  /** The user's checkout. */
  path: string;
  /** The remote's address, without any password. */
  address: string;
  /** Whether the checkout has other remotes too. */
  hasOtherRemotes: boolean;
}

export interface PullRequest {
  url: string;
  body: string;
}

export interface NewPullRequest {
  branch: string;
  base: string;
  title: string;
  body: string;
  draft: boolean;
}

/** It acts as the user, with their login. `create` and `update` return the pull request's URL. */
export interface Forge {
  /** The open pull request for a branch of this repository, and not of a fork. */
  findOpen(branch: string): Promise<PullRequest | undefined>;
  create(request: NewPullRequest): Promise<string>;
  update(request: PullRequest): Promise<string>;
}

/** Undefined if the repository is not on this forge. */
export type ForgeProvider = (repository: ForgeRepository) => Forge | undefined;
