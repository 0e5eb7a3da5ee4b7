// A forge is a service that hosts repositories and their pull requests, such as GitHub. Nothing here can merge one.
import { FleetError } from '../errors.ts';

/** The repository that a branch is pushed to. */
export interface ForgeRepository {
  /** The user's checkout. */
  path: string;
  /** The remote's address, without any password. */
  address: string;
  /** The user's variables, which may hold their login. */
  env: NodeJS.ProcessEnv;
}

export interface PullRequest {
  number: number;
  url: string;
  body: string;
  state: 'open' | 'merged' | 'closed';
  /** The last commit of its branch that it knows of. For a merged one, that is what was merged. */
  head: string;
  /** It cannot be merged until it has the newest base: it conflicts, or the forge demands that it is up to date. */
  needsBase: boolean;
}

export interface NewPullRequest {
  branch: string;
  base: string;
  title: string;
  body: string;
  draft: boolean;
}

/** What a person wrote on a pull request: on a line, in a review that is no approval, or in its conversation. */
export interface ForgeComment {
  /** Unique among the comments of all kinds. */
  id: string;
  /** The same for a comment and the replies to it. `reply` takes it. */
  thread: string;
  author: string;
  /** Whether its author may push to the repository. False for a bot. */
  canWrite: boolean;
  body: string;
  isResolved: boolean;
  path?: string;
  line?: number;
}

export interface FailedJob {
  /** Differs for each run. */
  id: string;
  /** The same for each run. */
  name: string;
}

/** It acts as the user, with their login. Each list has all its pages. An error that a person can mend is a `FleetError`. */
export interface Forge {
  /** The open pull request for a branch of this repository, and not of a fork. */
  findOpen(branch: string): Promise<PullRequest | undefined>;
  create(request: NewPullRequest): Promise<PullRequest>;
  read(number: number): Promise<PullRequest>;
  describe(number: number, body: string): Promise<void>;
  /** Oldest first. */
  comments(number: number): Promise<ForgeComment[]>;
  /** In the thread, or in the conversation where it takes no replies. */
  reply(number: number, thread: string, body: string): Promise<void>;
  /** The jobs whose latest run on a commit of the pull request failed, without those that are allowed to. */
  failedJobs(number: number, commit: string): Promise<FailedJob[]>;
  /** Its output, or what the forge says of it where that is kept elsewhere. */
  logOf(job: FailedJob): Promise<string>;
}

/** The forge takes no more requests for now. */
export class RateLimited extends FleetError {
  /** @param until In epoch milliseconds. */
  constructor(readonly until: number) {
    super(`The forge's rate limit is reached, until ${new Date(until).toISOString()}.`);
  }
}

/** Undefined if the repository is not on this forge. */
export type ForgeProvider = (repository: ForgeRepository) => Promise<Forge | undefined>;
