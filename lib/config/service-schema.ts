import * as z from 'zod';
import { type SandboxKind, sharesLoopback } from '../sandbox/open.ts';
import { quoted } from '../text/spelling.ts';
import { command, expected, section, text } from './fields.ts';
import type { Problem } from './problems.ts';

/** Stands for a free port in a service's commands and variables. `${port}` stays the shell's. */
export const PORT = /(?<!\$)\{port\}/g;

function named<T>(entry: z.ZodType<T>, name: RegExp, rule: string, what: string): z.ZodType<Record<string, T>> {
  return z.record(z.string(), entry, expected(what)).superRefine((entries, context) => {
    for (const key of Object.keys(entries).filter((each) => !name.test(each)))
      context.addIssue(`has the name ${quoted(key)}, but one is ${rule}`);
  });
}

const service = section({
  run: command.describe('Starts it. `$FLEET_SERVICE_DIR` is an empty folder for its data, and `{port}` a free port.'),
  ready: command.describe('Exits 0 once it can be used.'),
  env: named(text, /^[A-Za-z_]\w*$/, 'letters, digits and _', 'names, each with its value')
    .default({})
    .describe('Variables for it and for the gate, check or agent beside it, such as its address.'),
});

export type Service = z.output<typeof service>;

export const servicesSchema = named(
  service,
  /^[A-Za-z][\w.-]{0,63}$/,
  'a letter, then up to 63 letters, digits or ._-',
  'names, each with its service',
);

interface ServiceSettings {
  services?: z.output<typeof servicesSchema>;
  sandbox: { kind: SandboxKind; image?: string };
}

/** On one loopback, the second copy of a service would not get its port, and a gate would use another gate's data. */
export function fixedPortProblems({ services = {}, sandbox }: ServiceSettings): Problem[] {
  if (!sharesLoopback(sandbox.kind, sandbox.image)) return [];
  return Object.entries(services)
    .filter(([, { run, env }]) => ![run, ...Object.values(env)].some((each) => each.match(PORT)))
    .map(([name]) => ({
      path: ['services', name, 'run'],
      cause: `this sandbox shares the machine's ports, so the service ${name} must listen on {port}; pass that on in its env`,
    }));
}
