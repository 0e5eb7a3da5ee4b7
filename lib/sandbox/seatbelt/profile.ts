// Writes the rules of one sandbox in Seatbelt's language. Of the rules for an operation, the last that matches counts.
// A rule for one operation, such as `file-write-unlink`, comes before any for its family, such as `file-write*`.
import { dirname } from 'node:path';
import { isWithin, type Mount } from '../mounts.ts';
import type { Port } from './ports.ts';

export interface ProfileSpec {
  /** Parents first. */
  view: Mount[];
  workspace: string;
  /** The paths in which it may connect to unix sockets, as far as it sees them. */
  sockets: string[];
  closed: Port[];
  /** Whether macOS checks certificates for it. That service fetches what a certificate names, past the proxy. */
  systemTrust: boolean;
}

const named = (filter: string, names: string[]): string => names.map((name) => `(${filter} "${name}")`).join(' ');

/** None of them shows another process's arguments or variables. */
const SYSCTLS = [
  ...['argmax', 'bootargs', 'boottime', 'clockrate', 'hostname', 'hv_vmm_present', 'maxfiles', 'maxfilesperproc'],
  ...['maxproc', 'ngroups', 'secure_kernel', 'tcsm_available', 'tcsm_enable', 'usrstack64', 'version', 'ipc.somaxconn'],
].map((name) => `kern.${name}`);
const SYSCTL_FAMILIES = [
  ...['hw.', 'machdep.', 'vm.', 'sysctl.', 'kern.os', 'kern.sysv.', 'kern.proc.pid.', 'net.routetable.'],
  'security.mac.lockdown_mode_state',
];

/** Not the Keychain, DNS, the clipboard, or any service that starts programs. */
const SERVICES = [
  ...['system.opendirectoryd.libinfo', 'system.notification_center', 'system.logger', 'logd', 'FSEvents'],
  ...['PowerManagement.control', 'SystemConfiguration.configd', 'cfprefsd.agent', 'cfprefsd.daemon'],
].map((name) => `com.apple.${name}`);

const BASE = [
  '(version 1)',
  '(deny default)',
  // The default leaves these allowed. The two `fcntl` commands change a file that is open only for reading.
  '(deny process-info* nvram* file-link file-clone)',
  '(deny system-fcntl (fcntl-command 80 110))',
  '(deny mach-lookup (xpc-service-name-prefix ""))',

  '(allow process-exec process-fork)',
  '(allow signal process-info* (target self) (target same-sandbox))',
  `(allow sysctl-read ${named('sysctl-name', SYSCTLS)} ${named('sysctl-name-prefix', SYSCTL_FAMILIES)})`,
  // Java and V8 ask about the processor in this way.
  `(allow sysctl-write ${named('sysctl-name', ['kern.grade_cputype', 'kern.tcsm_enable'])})`,
  `(allow mach-lookup ${named('global-name', SERVICES)})`,
  // Codex does not start unless it can look for an administrator's settings. Other programs' preferences stay closed.
  '(allow mach-lookup (local-name "com.apple.cfprefsd.agent"))',
  '(allow ipc-posix-shm-read* (ipc-posix-name-prefix "apple.cfprefs."))',
  '(allow user-preference-read (preference-domain "com.openai.codex"))',
  '(allow iokit-open (iokit-registry-entry-class "RootDomainUserClient"))',
  '(allow ipc-posix-sem)',
  '(allow ipc-posix-shm-read-data (ipc-posix-name "apple.shm.notification_center"))',
  // The shared memory of Python's multiprocessing, and of OpenMP.
  `(allow ipc-posix-shm* ${named('ipc-posix-name-prefix', ['/psm_', '/__KMP_REGISTERED_LIB_'])})`,
  '(allow system-socket (socket-domain AF_UNIX))',

  `(allow file-read* ${named('literal', ['/dev', '/dev/random', '/dev/urandom', '/dev/autofs_nowait'])})`,
  `(allow file-read* file-write* file-ioctl (subpath "/dev/fd") ${named(
    'literal',
    ['null', 'zero', 'stdin', 'stdout', 'stderr', 'tty', 'ptmx', 'dtracehelper'].map((name) => `/dev/${name}`),
  )})`,
  // Only the terminals that it made itself have this extension.
  '(allow pseudo-tty)',
  '(allow file-read* file-write* file-ioctl (require-all (regex #"^/dev/ttys[0-9]+") (extension "com.apple.sandbox.pty")))',
];

const READ = 'file-read* file-test-existence file-clone';
const WRITE = 'file-write* file-link';

/** The arguments of `sandbox-exec`. Each path is a parameter, so none can be taken for a rule. */
export function profileArguments({ view, workspace, sockets, closed, systemTrust }: ProfileSpec): string[] {
  const parameters = new Map<string, string>();
  const filter = (kind: 'literal' | 'subpath', path: string): string => {
    if (!parameters.has(path)) parameters.set(path, `P${parameters.size}`);
    return `(${kind} (param "${parameters.get(path)}"))`;
  };
  // A rule without a filter would match everything.
  const forEach = (rule: string, paths: string[]): string[] =>
    [...new Set(paths)].map((path) => `(${rule} ${filter('literal', path)})`);

  function fileRules({ kind, path }: Mount): string[] {
    if (kind === 'link') return [];
    const under = filter('subpath', path);
    if (kind === 'mask') return [`(deny ${READ} ${WRITE} ${under})`];
    if (kind === 'read') return [`(allow ${READ} ${under})`, `(deny ${WRITE} ${under})`];
    return [`(allow ${READ} ${WRITE} file-ioctl ${under})`];
  }

  function socketRules({ kind, path }: Mount): string[] {
    if (kind === 'link') return [];
    const socket = (side: string, place: string): string => `(${side} unix-socket ${filter('subpath', place)})`;
    if (kind === 'mask') return [`(deny network-outbound ${socket('remote', path)})`];
    const connects = sockets.some((folder) => isWithin(path, folder));
    return [
      ...(connects ? [`(allow network-outbound ${socket('remote', path)})`] : []),
      ...(kind === 'write' ? [`(allow network-bind network-inbound ${socket('local', path)})`] : []),
    ];
  }

  const shown = view.filter(({ kind }) => kind !== 'mask').map(({ path }) => path);
  const masked = view.filter(({ kind }) => kind === 'mask').map(({ path }) => path);
  const writable = view.filter(({ kind }) => kind === 'write').map(({ path }) => path);
  const fixed = view
    .flatMap(({ path }) => [path, ...parentsOf(path)])
    .filter((path) => writable.some((folder) => isWithin(path, folder)));
  const rules = [
    ...BASE,
    ...(systemTrust ? ['(allow mach-lookup (global-name "com.apple.trustd.agent"))'] : []),
    ...view.flatMap(fileRules),
    // Resolving a path looks at each folder and symlink on its way.
    ...forEach('allow file-read-metadata file-test-existence', [
      ...shown.flatMap(parentsOf),
      ...view.flatMap(({ kind, path }) => (kind === 'link' ? path : [])),
    ]),
    // The system's loader lists `/`. Bun, which runs Claude Code and opencode, lists each folder above its own.
    ...forEach('allow file-read-data', parentsOf(workspace)),
    // Rules go by path. A folder that was moved would lose its rule, and a symlink in its place would mislead Fleet.
    ...forEach('deny file-write-unlink', fixed),
    // The clone of a folder holds all that is in it, and no rule is asked about that.
    ...forEach('deny file-clone', masked.flatMap(parentsOf)),
    // A rule for a socket that came after those for ports could overrule them.
    ...view.flatMap(socketRules),
    // No rule can keep a server to the loopback: `localhost` stands for every address of this machine.
    '(allow network-bind network-inbound (local ip "*:*"))',
    '(allow network-outbound (remote tcp "localhost:*") (remote udp "localhost:*"))',
    ...closed.flatMap(({ protocol, port }) => [
      `(deny network-outbound (remote ${protocol} "localhost:${port}"))`,
      `(deny network-bind (local ${protocol} "*:${port}"))`,
    ]),
  ];
  return ['-p', rules.join('\n'), ...[...parameters].map(([path, name]) => `-D${name}=${path}`), '--'];
}

const parentsOf = (path: string): string[] => (path === '/' ? [] : [dirname(path), ...parentsOf(dirname(path))]);
