// The programs that Fleet needs: which version it installs, from where, and which other copies will do.
export type Tool = 'temporal' | 'jj' | 'bwrap';

export interface Download {
  /** On the release host, the path of an archive with the program at its top. On conda-forge, `name=version=build`. */
  name: string;
  sha256: string;
}

export interface Pin {
  version: string;
  /** A copy is suitable if `accepts` likes what it prints for this flag. */
  probe: string;
  accepts(output: string): boolean;
  /** A suitable copy that this does not like is used only if there is no other. */
  prefers?(output: string): boolean;
  /** Both by `PLATFORM`. Nothing is downloaded that is not listed here. */
  releases: Record<string, Download>;
  conda: Record<string, Download>;
  /** What a person should install by hand. */
  wanted: string;
}

export const PLATFORM = `${process.platform}-${process.arch}`;

const TEMPORAL = '1.7.0';
/** The server inside that version of Temporal's command line. */
export const TEMPORAL_SERVER = '1.31.0';
const JJ = '0.40.0';

const temporalRelease = (target: string, sha256: string): Download => ({
  name: `temporalio/cli/releases/download/v${TEMPORAL}/temporal_cli_${TEMPORAL}_${target}.tar.gz`,
  sha256,
});

const jjRelease = (target: string, sha256: string): Download => ({
  name: `jj-vcs/jj/releases/download/v${JJ}/jj-v${JJ}-${target}.tar.gz`,
  sha256,
});

export const PINS: Record<Tool, Pin> = {
  temporal: {
    version: TEMPORAL,
    probe: '--version',
    accepts: (output) => isAtLeast(serverVersionIn(output), '1.31'),
    releases: {
      'linux-x64': temporalRelease('linux_amd64', '8b5de72e622f4ae062d0d5d948ca398de6212d63b2f25766a1cb810a3dc2d0ed'),
      'linux-arm64': temporalRelease('linux_arm64', 'f78d8cf0353b4e04c9024f11e66eaba372f07efe9956de0f41cf03bd31c302f3'),
      'darwin-x64': temporalRelease('darwin_amd64', 'a289156e464bdbb667a125b5e94abeab98a74814771ea4828731970cab4e907c'),
      'darwin-arm64': temporalRelease(
        'darwin_arm64',
        '88a59ea7b1a51309a873e2a914360865123d5b36528d55f8d7c34c6d79007fda',
      ),
    },
    conda: {
      'linux-x64': {
        name: `temporalio-cli=${TEMPORAL}=h643be8f_0`,
        sha256: 'e9f74c86435a94c29c3dd4118c68743d0e6ab871fb58a1413899a79a3b97eb72',
      },
    },
    wanted: 'the Temporal CLI 1.7 or newer',
  },
  jj: {
    version: JJ,
    probe: '--version',
    // Its command line changes with every minor version, so newer is not better.
    accepts: (output) => output.startsWith('jj 0.40.'),
    releases: {
      'linux-x64': jjRelease(
        'x86_64-unknown-linux-musl',
        '5c8979f46873e052f59bdd9535636dca6e6f9f70571b73f6d63c3b92acfaa037',
      ),
      'linux-arm64': jjRelease(
        'aarch64-unknown-linux-musl',
        'b26f24ff7a34838fbafe8788e6a94a9cdcf51601ef8c9af8fab4fa22c06ddbee',
      ),
      'darwin-x64': jjRelease(
        'x86_64-apple-darwin',
        'ce62cf26e3c6c72a295f5917056e33cfa972874f882a2d15b5a3687b3ddce1e5',
      ),
      'darwin-arm64': jjRelease(
        'aarch64-apple-darwin',
        '8a1d713103bb968c771617c9b2c48b0b5982193090ee74dec935bff710af2082',
      ),
    },
    conda: {
      'linux-x64': {
        name: `jujutsu=${JJ}=he64ecbb_0`,
        sha256: 'b9c99f090501eec05484dd3599fcf8136ae079f786c9f955378ec442810ed39b',
      },
    },
    wanted: 'Jujutsu 0.40',
  },
  bwrap: {
    version: '0.11',
    probe: '--help',
    // Of the options that Fleet cannot do without, this is the newest.
    accepts: (output) => output.includes('--ro-bind-try'),
    prefers: (output) => output.includes('--overlay-src'),
    releases: {},
    conda: {
      'linux-x64': {
        name: 'bubblewrap=0.11.1=h008f793_0',
        sha256: '63cba44b69dc6c5685d393b9a9354c775519f9dc5cbf3429e1c5a31350479133',
      },
    },
    wanted: 'bubblewrap',
  },
};

/** From what `temporal --version` prints. Some builds give their own version as 0.0.0-DEV, but all know their server's. */
export function serverVersionIn(output: string): string | undefined {
  return /\bServer ([^\s,)]+)/.exec(output)?.[1];
}

export function isAtLeast(version: string | undefined, minimum: string): boolean {
  return version !== undefined && version.localeCompare(minimum, 'en', { numeric: true }) >= 0;
}
