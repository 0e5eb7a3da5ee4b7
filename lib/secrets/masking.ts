const MASK = '[secret]';

/** Shorter values, such as `true` or `3000`, are all over ordinary output. */
const MIN_SECRET_LENGTH = 8;

export function mask(text: string, secrets: string[]): string {
  const masker = new Masker(secrets);
  return masker.push(text) + masker.end();
}

/** The forms in which the secrets can appear in output. */
export function encodedForms(secrets: string[]): string[] {
  const values = secrets.filter((secret) => secret.length >= MIN_SECRET_LENGTH);
  // Agents stream JSON, where a secret with a quote or a newline is escaped.
  return [...new Set(values.flatMap((secret) => [secret, JSON.stringify(secret).slice(1, -1)]))];
}

/** Masks a stream. However the text is split into chunks, the output is that of `mask` on the whole. */
export class Masker {
  private readonly secrets: string[];
  /** The end of the stream so far, when it could be the start of a secret. */
  private held = '';
  /** How much of `held` belongs to a secret whose mask has gone out already. */
  private masked = 0;

  constructor(secrets: string[]) {
    this.secrets = encodedForms(secrets);
  }

  push(chunk: string): string {
    const text = this.held + chunk;
    return this.release(text, Math.min(text.length, ...this.secrets.map((secret) => unfinishedAt(text, secret))));
  }

  end(): string {
    return this.release(this.held, this.held.length);
  }

  private release(text: string, upTo: number): string {
    const found = this.secrets.flatMap((secret) => occurrences(text, secret, upTo)).sort((a, b) => a.start - b.start);
    let output = '';
    let position = this.masked;
    for (const { start, end } of found) {
      if (start >= position) output += text.slice(position, start) + MASK;
      position = Math.max(position, end);
    }
    this.held = text.slice(upTo);
    this.masked = Math.max(0, position - upTo);
    return output + text.slice(position, upTo);
  }
}

function occurrences(text: string, secret: string, before: number): { start: number; end: number }[] {
  const found = [];
  for (let start = text.indexOf(secret); start !== -1 && start < before; start = text.indexOf(secret, start + 1)) {
    found.push({ start, end: start + secret.length });
  }
  return found;
}

/** Where the text ends in a beginning of the secret; its length if it does not. */
function unfinishedAt(text: string, secret: string): number {
  let start = text.indexOf(secret.charAt(0), text.length - secret.length + 1);
  while (start !== -1 && !secret.startsWith(text.slice(start))) start = text.indexOf(secret.charAt(0), start + 1);
  return start === -1 ? text.length : start;
}
