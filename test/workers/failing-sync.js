// Preloaded into a supervisor. While the file named by TEST_SYNC_FAILS exists, no `datasync` reaches the disk.
import { existsSync } from 'node:fs';
import { open } from 'node:fs/promises';

const handle = await open(process.execPath);
const prototype = Object.getPrototypeOf(handle);
await handle.close();
const { datasync } = prototype;
prototype.datasync = function () {
  return existsSync(process.env.TEST_SYNC_FAILS) ? Promise.reject(new Error('The disk failed.')) : datasync.call(this);
};
