// Stores the shape of the present state version. Never run it for a version that has been released.
// node --import ./test/support/typescript.js test/upgrade/record-shape.ts
import { mkdirSync, writeFileSync } from 'node:fs';
import { STATE_VERSION } from '../../lib/domain/checkpoint.ts';
import { packageFile } from '../../lib/host/package.ts';
import { stateShape } from './state-shape.ts';

mkdirSync(packageFile('test/fixtures/state'), { recursive: true });
writeFileSync(packageFile(`test/fixtures/state/version-${STATE_VERSION}.txt`), `${stateShape().join('\n')}\n`);
