import { existsSync, readdirSync } from 'node:fs';
import { DRIVER_NAMES, PROGRAM_NAMES } from '../../lib/agents/drivers.ts';
import { packageFile } from '../../lib/system/package.ts';

test('every folder with a driver is in the registry', () => {
  const folders = readdirSync(packageFile('lib/agents')).filter((name) =>
    existsSync(packageFile(`lib/agents/${name}/driver.ts`)),
  );
  expect(DRIVER_NAMES.toSorted()).toEqual(folders.toSorted());
});

test('init prefers claude', () => expect(PROGRAM_NAMES[0]).toBe('claude'));
