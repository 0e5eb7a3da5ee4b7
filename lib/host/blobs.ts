import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import writeFileAtomic from 'write-file-atomic';
import type { BlobId } from '../core/ids.ts';

export const sha256 = (content: string | Uint8Array): string => createHash('sha256').update(content).digest('hex');

/** Texts by their hash. A blob never changes, so storing one twice is harmless. */
export class Blobs {
  constructor(private readonly folder: string) {}

  async put(text: string): Promise<BlobId> {
    const id = sha256(text);
    const path = join(this.folder, id);
    if (!existsSync(path)) {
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
}
