import type { Environment, Running } from '../system/process.ts';

/** A folder that looks writable but keeps its `source` unchanged: writes go to `scratch`, and last as long as it does. */
export interface Layer {
  source: string;
  scratch: string;
  /** Where the program that made `source` found its folders. */
  madeIn?: Places;
}

/** Where a program finds the folders of its spec. */
export interface Places {
  workspace: string;
  home: string;
  state: string;
}

/**
 * Everything that one sandboxed program may see. All paths are the host's unless they say otherwise.
 *
 * Programs that run at the same time share no scratch folder and no writable workspace. A layer or cache is left out
 * where the workspace has a symlink or a file on the way to its place.
 */
export interface SandboxSpec {
  /** The working directory. Its `.jj` is hidden. */
  workspace: string;
  writable: boolean;
  /** The private home: a folder, or a layer over one. */
  home: string | Layer;
  /** A writable folder for the program's own state, such as an agent's sessions. */
  state?: string;
  /** Layers inside the workspace, by relative path, such as `node_modules`. */
  layers: Record<string, Layer>;
  /** Host folders shown writable inside the workspace, by relative path, such as `target`. */
  caches: Record<string, string>;
  /** Paths shown where they are on the host. */
  read: string[];
  write: string[];
  /** Added to PATH, HOME, the locale, and what the user's toolchains and the proxy need. Nothing else is inherited. */
  env: Environment;
  network: Network;
}

export interface Network {
  /** `host[:port]` entries; `*.example.com` covers subdomains. A loopback entry forwards that local port. */
  hosts: string[];
  /** Also allows every other machine, but never this one or a link-local address. */
  open?: boolean;
  /** Set for package managers, of which some let the system check certificates. */
  installs?: boolean;
}

export interface Sandboxed extends Running {
  /** The `host:port` pairs that the program has asked the proxy for so far. */
  traffic(): { reached: string[]; refused: string[] };
}

export interface Sandbox {
  inside(spec: Pick<SandboxSpec, 'workspace' | 'home' | 'state'>): Places;
  /** Once `exit` resolves, nothing that the program started is left. */
  start(command: string[], spec: SandboxSpec): Promise<Sandboxed>;
}

export interface SandboxOptions {
  /** The environment that the user started Fleet with. */
  userEnv: NodeJS.ProcessEnv;
  /** Host folders that stay hidden, except for paths at or beneath them that a spec names. */
  hidden: string[];
  /** For a container. Without an engine, it is Podman if that is installed, and otherwise Docker. */
  image?: string;
  engine?: 'docker' | 'podman';
}
