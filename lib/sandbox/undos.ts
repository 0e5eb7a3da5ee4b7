import type { Sandboxed } from './sandbox.ts';

/** Starts a program, and runs the steps that `begin` listed, last first, once the program has ended or failed to start. */
export async function withUndos(begin: (undos: (() => unknown)[]) => Promise<Sandboxed>): Promise<Sandboxed> {
  const undos: (() => unknown)[] = [];
  const undoAll = async (): Promise<void> => {
    for (const undo of undos.toReversed()) await undo();
  };
  try {
    const running = await begin(undos);
    return { ...running, exit: running.exit.finally(undoAll) };
  } catch (error) {
    await undoAll();
    throw error;
  }
}
