const KiB = 1024;
const MiB = 1024 * KiB;

/** Input past these is refused before any work is spent on it. */
export const LIMITS = {
  planBytes: 16 * MiB,
  configBytes: 1 * MiB,
  tasks: 5000,
  checks: 50,
  specBytes: 2 * MiB,
  messageBytes: 64 * KiB,
  newFileBytes: 50 * MiB,
  /** What one command may leave on disk: half from the head of its output and half from the tail. */
  logBytes: 8 * MiB,
} as const;
