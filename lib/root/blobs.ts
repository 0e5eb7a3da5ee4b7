import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, statSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import writeFileAtomic from 'write-file-atomic';
import type { BlobId } from '../domain/ids.ts';

export const sha256 = (content: string | Uint8Array): string => createHash('sha256').update(content).digest('hex');

/** Whatever stores a blob hands its id on to a workflow or a file well within this time. */
const GRACE_MS = 3_600_000;

/** Every word of a text that could be a blob's id. */
export const blobIdsIn = (text: string): BlobId[] => text.match(/(?<![0-9a-f])[0-9a-f]{64}(?![0-9a-f])/g) ?? [];

/** Texts by their hash. A blob never changes, so storing one twice is harmless. */
export class Blobs {
  constructor(private readonly folder: string) {}

  async put(text: string): Promise<BlobId> {
    const id = sha256(text);
    const path = join(this.folder, id);
    if (existsSync(path)) utimesSync(path, new Date(), new Date());
    else {
      mkdirSync(this.folder, { recursive: true });
      await writeFileAtomic(path, text, { mode: 0o600 });
    }
    return id;
  }

  get(id: BlobId): string {
    if (!/^[0-9a-f]{64}$/.test(id)) throw new Error(`not a blob id: ${id}`);
    return readFileSync(join(this.folder, id), 'utf8');
  }

  json<T>(id: BlobId): T {
    return JSON.parse(this.get(id)) as T;
  }

  ids(): BlobId[] {
    return existsSync(this.folder) ? readdirSync(this.folder).filter((name) => /^[0-9a-f]{64}$/.test(name)) : [];
  }

  /** Whether it was last stored so recently that what refers to it may not be written yet. */
  isRecent(id: BlobId): boolean {
    const found = statSync(join(this.folder, id), { throwIfNoEntry: false });
    return !found || Date.now() - found.mtimeMs < GRACE_MS;
  }

  /** @returns Its size in bytes, or undefined if it is recent, and so stays. */
  remove(id: BlobId, dryRun = false): number | undefined {
    if (this.isRecent(id)) return undefined;
    const { size } = statSync(join(this.folder, id));
    if (!dryRun) rmSync(join(this.folder, id), { force: true });
    return size;
  }
}
