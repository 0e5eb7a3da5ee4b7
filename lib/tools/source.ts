import type { Download } from './pins.ts';

export type ProgressListener = (line: string) => void;

/** One way to get a tool. */
export interface ToolSource {
  /** Completes "Installing jj 0.40.0 from …". */
  name: string;
  /** Creates the folder `prefix`, with the program in its `bin`. */
  install(prefix: string, progress: ProgressListener): Promise<void>;
}

export function requireChecksum({ name, sha256 }: Download, actual: string | undefined): void {
  if (actual !== sha256)
    throw new Error(`${name} has the SHA-256 ${actual ?? 'unknown'}, and not the pinned ${sha256}`);
}
