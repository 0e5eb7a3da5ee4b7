// Lets Node 20 run the test code outside jest: node --import ./test/support/typescript.js FILE.ts
import { register } from 'node:module';
import { fileURLToPath } from 'node:url';
import { isMainThread } from 'node:worker_threads';

if (isMainThread) register(import.meta.url);

export async function load(url, context, next) {
  if (!url.endsWith('.ts')) return next(url, context);
  const { transformFile } = await import('@swc/core');
  const { code } = await transformFile(fileURLToPath(url), { jsc: { target: 'es2022' }, sourceMaps: 'inline' });
  return { format: 'module', source: code, shortCircuit: true };
}
