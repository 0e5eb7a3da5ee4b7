import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';

const packageRoot = dirname(createRequire(import.meta.url).resolve('durable-fleet/package.json'));

/** A file that ships as it is written, such as a prompt. */
export function packageFile(path: string): string {
  return join(packageRoot, path);
}

/** A file that the build makes, such as the script behind a child process. */
export function builtFile(path: string): string {
  return join(packageRoot, 'dist', path);
}
