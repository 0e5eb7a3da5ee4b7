// A key or a header in pi's settings may be a command or refer to variables, and neither would work in the sandbox.
import type { Environment } from '../../system/process.ts';
import { keyFrom } from '../logins/user-files.ts';

/** The current pi reads `$NAME` and `${NAME}`, and `$$` and `$!` as escapes. The one for Node 20 reads a bare `NAME`. */
const REFERENCE = /\$(?:([$!])|\{([A-Za-z_]\w*)\}|([A-Za-z_]\w*))/g;

function variablesIn(value: string, env: NodeJS.ProcessEnv): string[] {
  if (value.startsWith('!')) return [];
  return env[value] ? [value] : [...value.matchAll(REFERENCE)].flatMap(([, , braced, plain]) => braced ?? plain ?? []);
}

/** The variable or else the file that a key comes from. There is none if the key is one variable, and that is unset. */
export function keySource(value: string, file: string, env: NodeJS.ProcessEnv): string | undefined {
  const [name] = variablesIn(value, env);
  if (name && env[name]) return name;
  return name && [`$${name}`, `\${${name}}`].includes(value) ? undefined : file;
}

/** Looks values up on the host, and gives each a form that every pi reads alike. */
export class ConfigValues {
  /** What the sandbox needs for those forms. */
  readonly env: Environment = {};
  private readonly plain = new Map<string, string>();

  constructor(private readonly userEnv: NodeJS.ProcessEnv) {}

  /** What to write in the sandbox's settings. */
  fill = async (value: string): Promise<string> => {
    const found = await this.lookUp(value);
    if (found === undefined) return value;
    if (!/^!|\$/.test(found)) return found;
    // Only one of the two takes escapes, but both run commands.
    const name = `FLEET_PI_VALUE_${this.plain.size}`;
    this.env[name] = found;
    this.plain.set(`!printenv ${name}`, found);
    return `!printenv ${name}`;
  };

  /** What pi may send for a value that `fill` returned. */
  sentFor = (filled: string): string[] => {
    const found = this.plain.get(filled);
    return found ? [found.replace(/^Bearer /, '')] : [...new Set([filled, filled.replace(/\$([$!])/g, '$1')])];
  };

  /** Finds nothing for a plain text or an unset variable, which each pi then reads in its own way. */
  private async lookUp(value: string): Promise<string | undefined> {
    const env = this.userEnv;
    if (value.startsWith('!')) return keyFrom(['/bin/sh', '-c', value.slice(1)], env);
    const names = variablesIn(value, env);
    if (names.length === 0 || names.some((name) => !env[name])) return undefined;
    const expand = (_: string, escaped?: string, braced?: string, plain?: string): string =>
      escaped ?? env[braced ?? plain ?? ''] ?? '';
    return env[value] || value.replace(REFERENCE, expand);
  }
}
