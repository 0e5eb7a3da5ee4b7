// Tells credentials from ordinary settings. Masking `NODE_ENV=production` everywhere would help nobody.

const CREDENTIAL_NAME = /key|token|secret|pass|pwd|credential|auth|cookie|session|dsn/i;
const ORDINARY_VALUE = /^(?:[A-Za-z_]{1,15}|[\d.:]+|[a-z]{2}_[A-Z]{2}\S*|[./~][^:@]*|[a-z+]+:\/\/[^@?]*|.*\s.*)$/;

export function secretValues(variables: Record<string, string | undefined>): string[] {
  return Object.entries(variables).flatMap(([name, value]) =>
    value && (CREDENTIAL_NAME.test(name) || !ORDINARY_VALUE.test(value)) ? [value] : [],
  );
}

/** The secrets in a file such as `.env.test`, a JSON key file or a PEM key: values of settings, and bare tokens. */
export function secretsInFile(text: string): string[] {
  return text.split(/\r?\n/).flatMap((line) => {
    if (/^\s*[\w+/.-]{16,}={0,2}\s*$/.test(line)) return [line.trim()];
    const setting = /^\s*(?:export\s+)?["']?([\w.-]+)["']?\s*[=:]\s*(?:"([^"]*)"|'([^']*)'|([^\s,]+))/.exec(line);
    return setting?.[1] ? secretValues({ [setting[1]]: setting[2] ?? setting[3] ?? setting[4] }) : [];
  });
}
