// Stores the shape of the present state version. Never run it for a version that has been released.
// node --import ./test/support/typescript.js test/workers/takeover/record-shape.ts
import { mkdirSync, writeFileSync } from 'node:fs';
import { STATE_VERSION } from '../../../lib/domain/state/checkpoint.ts';
import { packageFile } from '../../../lib/system/package.ts';
import { stateShape } from './state-shape.ts';

mkdirSync(packageFile('test/fixtures/state'), { recursive: true });
writeFileSync(packageFile(`test/fixtures/state/version-${STATE_VERSION}.txt`), `${stateShape().join('\n')}\n`);
