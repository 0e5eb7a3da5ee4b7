/** Just enough of the shell's grammar to tell which programs a text starts, and with what words. */

/** Stands in a word for what only running it would tell. */
export const UNKNOWN = '\0';

export type Statement =
  | { kind: 'command'; words: string[]; stdin?: string; heredoc?: string; isPiped: boolean }
  | { kind: 'subshell'; statements: Statement[] };

/** A word keeps `${name}` for each variable in it. A dollar sign that means itself is this. */
export const DOLLAR = '\x01';

const MAX_NESTING = 50;
const REDIRECTION = /\d*(?:<<<|<<-?|[<>]&|&>>?|>>|>\||[<>])(?!\()/y;
const VARIABLE = /\$(?:([A-Za-z_]\w*|\d)|\{(\w+)(?::?[-=]([^{}$]*))?\}|\{[^}]*\}|[@*#?$!-])/y;

export function parseShell(text: string): Statement[] {
  return new ShellReader(text).statements(0);
}

class ShellReader {
  private at = 0;
  private readonly heredocs: { command: { heredoc?: string }; end: string }[] = [];

  constructor(private readonly text: string) {}

  /** Reads up to the closing mark. A substitution comes out as a subshell, ahead of the command that holds it. */
  statements(depth: number, closer?: string): Statement[] {
    const statements: Statement[] = [];
    const fresh = (isPiped: boolean): Statement & { kind: 'command' } => ({ kind: 'command', words: [], isPiped });
    let command = fresh(false);
    const finish = (isPiped = false): void => {
      if (command.words.length === 0 && !isPiped) return;
      if (command.words.length > 0) statements.push(command);
      command = fresh(isPiped);
    };
    const nested = (end: string): string => {
      if (depth < MAX_NESTING) statements.push({ kind: 'subshell', statements: this.statements(depth + 1, end) });
      return UNKNOWN;
    };

    while (this.take(/(?:[ \t\r]|\\\r?\n)*(?:#.*)?/y) !== undefined && this.at < this.text.length) {
      if (closer !== undefined && this.takeText(closer)) break;
      const redirection = this.take(REDIRECTION);
      if (redirection !== undefined) {
        this.take(/[ \t]*/y);
        const target = this.word(nested, closer);
        if (redirection === '<') command.stdin = target;
        if (/^<<-?$/.test(redirection)) this.heredocs.push({ command, end: target });
      } else if (this.takeText('\n')) {
        finish();
        this.readHeredocs();
      } else if (this.take(/&&|\|\||[;&)]/y)) {
        finish();
      } else if (this.take(/\|&?/y)) {
        finish(true);
      } else if (this.take(/[<>]?\(/y)) {
        finish();
        nested(')');
      } else {
        command.words.push(this.word(nested, closer));
      }
    }
    finish();
    return statements;
  }

  private word(nested: (end: string) => string, closer: string | undefined): string {
    let word = '';
    let isQuoted = false;
    while (this.at < this.text.length) {
      const next = this.text.charAt(this.at);
      if (next === closer && (closer === '`' || !isQuoted)) break;
      if (!isQuoted && /[ \t\r\n;&|()<>]/.test(next)) break;
      const literal = isQuoted ? this.take(/\\[$`"\\\n]/y) : this.take(/'[^']*'?|\\.?/sy);
      const variable = literal === undefined ? this.match(VARIABLE) : undefined;
      if (literal !== undefined) word += literal.replace(/^\\\n?|^'([^']*)'?$/, '$1').replaceAll('$', DOLLAR);
      else if (variable)
        word += variable[3] ?? (variable[1] || variable[2] ? `\${${variable[1] ?? variable[2]}}` : UNKNOWN);
      else if (this.takeText('$(')) word += nested(')');
      else if (this.takeText('`')) word += nested('`');
      else if (this.takeText('"')) isQuoted = !isQuoted;
      else word += this.text.charAt(this.at++);
    }
    return word;
  }

  private readHeredocs(): void {
    for (const { command, end } of this.heredocs.splice(0)) {
      const lines: string[] = [];
      for (let line = this.take(/[^\n]*\n?/y); line && line.trim() !== end; line = this.take(/[^\n]*\n?/y))
        lines.push(line);
      command.heredoc = lines.join('');
    }
  }

  private match(pattern: RegExp): RegExpExecArray | undefined {
    pattern.lastIndex = this.at;
    const match = pattern.exec(this.text) ?? undefined;
    this.at += match?.[0].length ?? 0;
    return match;
  }

  private take(pattern: RegExp): string | undefined {
    return this.match(pattern)?.[0];
  }

  private takeText(text: string): boolean {
    const isNext = this.text.startsWith(text, this.at);
    if (isNext) this.at += text.length;
    return isNext;
  }
}
