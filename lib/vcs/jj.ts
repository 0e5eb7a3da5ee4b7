import { randomUUID } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Mutex } from 'async-mutex';
import { LIMITS } from '../config/limits.ts';
import { type Output, run } from '../system/run.ts';
import { FLEET_AUTHOR, privateEnvironment } from './git.ts';

export interface JjCommit {
  commit: string;
  conflicts: string[];
}

/** jj on one private repository. Writes take turns, since concurrent ones fork its operation log and lose work. */
export class Jj {
  private readonly lock = new Mutex();
  private readonly env: NodeJS.ProcessEnv;
  /** Marks summaries in jj's messages, where no file name that an agent chose can pass for one. */
  private readonly mark = randomUUID();

  constructor(
    private readonly program: string,
    folder: string,
  ) {
    const config = join(folder, 'jj.toml');
    const summary = `"${this.mark}" ++ "{\\"commit\\":" ++ json(commit_id) ++ ",\\"conflicts\\":[" ++ self.conflicted_files().map(|file| json(file.path())).join(",") ++ "]}"`;
    const settings = [
      `user = { name = "${FLEET_AUTHOR.name}", email = "${FLEET_AUTHOR.email}" }`,
      `snapshot.max-new-file-size = ${LIMITS.newFileBytes}`,
      'git.abandon-unreachable-commits = false',
      'revset-aliases."immutable_heads()" = "none()"',
      `templates.commit_summary = '${summary}'`,
    ];
    writeFileSync(config, settings.join('\n'));
    this.env = { ...privateEnvironment(folder), JJ_CONFIG: config };
  }

  write(cwd: string, ...args: string[]): Promise<Output> {
    return this.lock.runExclusive(() => run(this.program, args, { cwd, env: this.env }));
  }

  /** The commits that a command's messages name, in order. Reading them there saves a second process. */
  summaries({ stderr }: Output): JjCommit[] {
    return [...stderr.matchAll(new RegExp(`${this.mark}(.*)`, 'g'))].map(
      ([, json]) => JSON.parse(json ?? '') as JjCommit,
    );
  }
}

/** Paths are filesets to jj, so a plain one must be quoted. The kind `root` also covers what is beneath it. */
export function fileset(path: string, kind: 'root-file' | 'root' = 'root-file'): string {
  const escape = (char: string): string => `\\x${char.charCodeAt(0).toString(16).padStart(2, '0')}`;
  return `${kind}:"${path.replace(/[^ !#-[\]-\u{10ffff}]/gu, escape)}"`;
}
