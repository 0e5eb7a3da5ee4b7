import { readFileSync } from 'node:fs';
import { builtFile } from './package.ts';

/** Names the workflow code of this Fleet. It is read once, since an upgrade can replace the files of a running process. */
export const BUILD_ID = readFileSync(builtFile('build-id'), 'utf8');
