// Temporal's development server makes its tables once and never migrates them. So a database needs the server that
// made it, or one that makes the same tables, whichever `temporal` comes first on PATH.
import { FleetError, messageOf } from '../errors.ts';
import { findCached, findOnPath, probe } from './find.ts';
import { PINS, serverVersionIn, TEMPORAL_SERVER } from './pins.ts';
import type { ProgressListener } from './source.ts';

export interface TemporalCopy {
  path: string;
  /** The version of the server in it. */
  server: string;
}

/** The pinned version if at all possible, because Fleet can get that again after the user's own has been upgraded. */
export async function temporalForNewDatabase(progress: ProgressListener): Promise<TemporalCopy> {
  const [first] = await copiesOnHand();
  if (first?.server === TEMPORAL_SERVER) return first;
  return installPinned(progress).catch((error: unknown) => {
    if (first) return first;
    throw new FleetError(
      `Fleet found no suitable temporal: ${messageOf(error)}`,
      `Put ${PINS.temporal.wanted} on PATH.`,
    );
  });
}

/**
 * @param recorded The server that last opened it. The first release recorded none.
 * @param hasSameTables Starts a copy, so it is asked only when the recorded version is not on hand.
 */
export async function temporalForDatabase(
  recorded: string | undefined,
  hasSameTables: (path: string) => Promise<boolean>,
  progress: ProgressListener,
): Promise<TemporalCopy> {
  const copies = await copiesOnHand();
  const same = copies.find(({ server }) => server === recorded);
  if (same) return same;

  const candidates = copies.map((copy) => () => Promise.resolve(copy));
  if (copies[0]?.server !== TEMPORAL_SERVER) candidates.push(() => installPinned(progress));
  const causes: string[] = [];
  for (const candidate of candidates) {
    try {
      const copy = await candidate();
      if (await hasSameTables(copy.path)) return copy;
      causes.push(`${copy.path} has server ${copy.server}, whose tables differ`);
    } catch (error) {
      causes.push(messageOf(error));
    }
  }
  const wanted = recorded
    ? `a temporal whose --version says Server ${recorded}`
    : 'the temporal that last ran this root';
  throw new FleetError(
    ["No temporal here can open this root's history, which is left as it is.", ...causes].join('\n  '),
    `Put ${wanted} anywhere on PATH.`,
  );
}

/** Those of the pinned version come first. */
async function copiesOnHand(): Promise<TemporalCopy[]> {
  const copies: TemporalCopy[] = [];
  for (const path of await findOnPath('temporal', process.env)) {
    const output = await probe('temporal', path, process.env);
    if (PINS.temporal.accepts(output)) copies.push({ path, server: serverVersionIn(output) ?? '' });
  }
  const cached = await findCached('temporal', process.env);
  if (cached) copies.push({ path: cached, server: TEMPORAL_SERVER });
  return copies.sort((a, b) => Number(b.server === TEMPORAL_SERVER) - Number(a.server === TEMPORAL_SERVER));
}

async function installPinned(progress: ProgressListener): Promise<TemporalCopy> {
  const { install } = await import('./install.ts');
  const path = await install('temporal', process.env, progress).catch((error: unknown) => {
    throw new Error(`version ${PINS.temporal.version} could not be installed: ${messageOf(error)}`);
  });
  return { path, server: TEMPORAL_SERVER };
}
