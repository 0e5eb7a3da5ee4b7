import { readFile, realpath } from 'node:fs/promises';
import { shellWord } from '../../text/shell-quote.ts';

export const WITHOUT_SANDBOX =
  'To let agents and gates run with all your rights instead, put this in fleet.yaml:\nsandbox: { kind: none }';

/** What to do about a bwrap that cannot start, judged by the kernel's settings. */
export async function startHint(bwrap: string, sysctl = readSysctl): Promise<string> {
  if ((await sysctl('kernel.apparmor_restrict_unprivileged_userns')) === '1') {
    const allow = 'AppArmor limits user namespaces, as it does by default since Ubuntu 24.04. Allow them for bwrap:';
    return `${allow}\n${appArmorCommand(await realpath(bwrap).catch(() => bwrap))}`;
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

/** Ubuntu has a profile for its own bwrap, which 24.04 leaves switched off. Any other copy needs one of its own. */
function appArmorCommand(bwrap: string): string {
  if (bwrap === '/usr/bin/bwrap') {
    const name = 'bwrap-userns-restrict';
    const copy = `sudo cp /usr/share/apparmor/extra-profiles/${name} /etc/apparmor.d/`;
    return `sudo apt install apparmor-profiles && ${copy} && sudo apparmor_parser -r /etc/apparmor.d/${name}`;
  }
  const profile = `abi <abi/4.0>, profile fleet-bwrap ${JSON.stringify(bwrap)} flags=(unconfined) { userns, }`;
  const file = '/etc/apparmor.d/fleet-bwrap';
  return `echo ${shellWord(profile)} | sudo tee ${file} && sudo apparmor_parser -r ${file}`;
}

async function readSysctl(name: string): Promise<string> {
  return (await readFile(`/proc/sys/${name.replaceAll('.', '/')}`, 'utf8').catch(() => '')).trim();
}
