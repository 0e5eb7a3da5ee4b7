// What a change needs a person's yes for, and what they have said yes to.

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
