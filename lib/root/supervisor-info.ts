// What a root's supervisor says about itself, in files that can be read without asking it.
import { rmSync } from 'node:fs';
import { readJson, writeJson } from '../system/json-file.ts';
import { findProcess } from '../system/process-table.ts';
import type { Root } from './root.ts';

export interface TemporalEndpoint {
  address: string;
  namespace: string;
  /** The embedded server's holds a token, which is good until that server stops. */
  ui: string | null;
  /** Only the embedded server has this and the fields below. */
  pid?: number;
  /** The key and certificate that it demands of a client, in PEM. */
  certificateFile?: string;
  /** What `TEMPORAL_CONFIG_FILE` must name for Temporal's own command to reach it. */
  configFile?: string;
  /** Why it has no network of its own, if it has none. Other accounts of the machine can then reach it directly. */
  exposed?: string;
}

/** The server that the environment names, in the variables that Temporal's own tools read. */
export function externalEndpoint(env = process.env): TemporalEndpoint | undefined {
  const { TEMPORAL_ADDRESS: address, TEMPORAL_NAMESPACE: namespace, FLEET_TEMPORAL_UI: ui } = env;
  return address ? { address, namespace: namespace || 'default', ui: ui || null } : undefined;
}

/** A predecessor that died, and whose processes were made sure to be gone. */
export interface Fence {
  at: string;
  pid: number;
  epoch: number;
  /** How many of its processes were still there. */
  leftovers: number;
}

export interface SupervisorFlags {
  cap: number;
  idleExitMs: number;
}

export const DEFAULT_FLAGS: SupervisorFlags = { cap: 3, idleExitMs: 5 * 60_000 };

/** It stays after the supervisor has gone, for the next one to read. */
export interface SupervisorInfo extends SupervisorFlags {
  pid: number;
  birth: string;
  /** The first release did not record it. */
  build?: string;
  epoch: number;
  temporal?: TemporalEndpoint;
  ready: boolean;
  /** It shut down cleanly. */
  left?: boolean;
  fences: Fence[];
  /** Workflows whose code keeps failing, by workflow id. */
  stuck: Record<string, string>;
}

export const supervisorInfoFile = (root: Root): string => root.file('supervisor.json');

export const readSupervisorInfo = (root: Root): SupervisorInfo | undefined =>
  readJson<SupervisorInfo>(supervisorInfoFile(root));

/** The supervisor, if it lives. A slow or suspended one counts; another process that now has its pid does not. */
export async function liveSupervisor(root: Root): Promise<(SupervisorInfo & { residentMb: number }) | undefined> {
  const info = readSupervisorInfo(root);
  const found = info && (await findProcess(info.pid));
  return info && found?.birth === info.birth ? { ...info, residentMb: found.residentMb } : undefined;
}

/** What a person last asked for. `up`: stay when idle. `down`: a mere message starts none. */
export type SupervisorMode = 'up' | 'down';

export const readMode = (root: Root): SupervisorMode | undefined => readJson<SupervisorMode>(root.file('mode.json'));

export async function writeMode(root: Root, mode: SupervisorMode | undefined): Promise<void> {
  if (mode) await writeJson(root.file('mode.json'), mode);
  else rmSync(root.file('mode.json'), { force: true });
}
