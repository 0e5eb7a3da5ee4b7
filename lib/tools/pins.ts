// The programs that Fleet needs: which version it installs, from where, and which other copies will do.
export type Tool = 'temporal' | 'jj' | 'bwrap';

export interface Release {
  /** The archive's path on the release host. It holds the program at its top. */
  archive: string;
  /** The path of the makers' SHA-256 list, if they publish one. */
  checksums?: string;
}

export interface Pin {
  version: string;
  condaPackage: string;
  /** A copy is suitable if `accepts` likes what it prints for this flag. */
  probe: string;
  accepts(output: string): boolean;
  /** By `${process.platform}-${process.arch}`. */
  releases: Record<string, Release>;
  /** What a person should install by hand. */
  wanted: string;
}

const TEMPORAL = '1.7.0';
const JJ = '0.40.0';

const temporalRelease = (target: string): Release => ({
  archive: `temporalio/cli/releases/download/v${TEMPORAL}/temporal_cli_${TEMPORAL}_${target}.tar.gz`,
  checksums: `temporalio/cli/releases/download/v${TEMPORAL}/checksums.txt`,
});

const jjRelease = (target: string): Release => ({
  archive: `jj-vcs/jj/releases/download/v${JJ}/jj-v${JJ}-${target}.tar.gz`,
});

export const PINS: Record<Tool, Pin> = {
  temporal: {
    version: TEMPORAL,
    condaPackage: `temporalio-cli=${TEMPORAL}`,
    probe: '--version',
    // Some builds give their own version as 0.0.0-DEV, but all know their server's.
    accepts: (output) => isAtLeast(/\bServer (\S+)/.exec(output)?.[1], '1.31'),
    releases: {
      'linux-x64': temporalRelease('linux_amd64'),
      'linux-arm64': temporalRelease('linux_arm64'),
      'darwin-x64': temporalRelease('darwin_amd64'),
      'darwin-arm64': temporalRelease('darwin_arm64'),
    },
    wanted: 'the Temporal CLI 1.7 or newer',
  },
  jj: {
    version: JJ,
    condaPackage: `jujutsu=${JJ}`,
    probe: '--version',
    // Its command line changes with every minor version, so newer is not better.
    accepts: (output) => output.startsWith('jj 0.40.'),
    releases: {
      'linux-x64': jjRelease('x86_64-unknown-linux-musl'),
      'linux-arm64': jjRelease('aarch64-unknown-linux-musl'),
      'darwin-x64': jjRelease('x86_64-apple-darwin'),
      'darwin-arm64': jjRelease('aarch64-apple-darwin'),
    },
    wanted: 'Jujutsu 0.40',
  },
  bwrap: {
    version: '0.11',
    condaPackage: 'bubblewrap=0.11',
    probe: '--help',
    accepts: (output) => output.includes('--overlay-src'),
    releases: {},
    wanted: 'bubblewrap 0.11 or newer (Linux only)',
  },
};

export function isAtLeast(version: string | undefined, minimum: string): boolean {
  return version !== undefined && version.localeCompare(minimum, 'en', { numeric: true }) >= 0;
}
