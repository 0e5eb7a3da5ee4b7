import type { Red } from '../policy.ts';

const REFUSED = /ECONNREFUSED|connection refused|(?:could not|couldn't|failed to) connect/i;
const LOCAL_PORT = /(?:localhost|127\.0\.0\.1|::1)\W{0,5}(?:port[ =])?(\d{4,5})\b/;

/** `--red-base` is of use only for what a task could mend, and none can mend what the sandbox lacks. */
export function hintForRedBase({ reason }: Red): string {
  const port = REFUSED.test(reason) && LOCAL_PORT.exec(reason)?.[1];
  if (port)
    return `Gates have a loopback of their own. Forward the port in fleet.yaml: sandbox: { network: ["127.0.0.1:${port}"] }`;
  if (/fleet\.yaml|limits\.gate_timeout|a command was not found/.test(reason))
    return 'Mend fleet.yaml or install what is missing, and check it: fleet doctor';
  return 'Make it green, or let the first task do that: add --red-base';
}
