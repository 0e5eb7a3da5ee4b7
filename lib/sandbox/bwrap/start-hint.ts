import { readFile, realpath } from 'node:fs/promises';
import { shellWord } from '../../text/shell-quote.ts';

export const WITHOUT_SANDBOX =
  'To let agents and gates run with all your rights instead, put this in fleet.yaml:\nsandbox: { kind: none }';

/** What to do about a bwrap that cannot start, judged by the kernel's settings. */
export async function startHint(bwrap: string, sysctl = readSysctl): Promise<string> {
  if ((await sysctl('kernel.apparmor_restrict_unprivileged_userns')) === '1') {
    const program = JSON.stringify(await realpath(bwrap));
    const profile = `abi <abi/4.0>, profile fleet-bwrap ${program} flags=(unconfined) { userns, }`;
    const file = '/etc/apparmor.d/fleet-bwrap';
    return (
      'AppArmor limits user namespaces, as it does by default since Ubuntu 24.04. Allow them for bwrap:\n' +
      `echo ${shellWord(profile)} | sudo tee ${file} && sudo apparmor_parser -r ${file}`
    );
  }
  for (const [name, value] of [
    ['kernel.unprivileged_userns_clone', 1],
    ['user.max_user_namespaces', 15000],
  ] as const) {
    if ((await sysctl(name)) === '0') return `User namespaces are off. Turn them on:\nsudo sysctl -w ${name}=${value}`;
  }
  return (
    'bwrap must be able to make namespaces. A Docker container allows that with --security-opt seccomp=unconfined ' +
    `--security-opt apparmor=unconfined --security-opt systempaths=unconfined. ${WITHOUT_SANDBOX}`
  );
}

async function readSysctl(name: string): Promise<string> {
  return (await readFile(`/proc/sys/${name.replaceAll('.', '/')}`, 'utf8').catch(() => '')).trim();
}
