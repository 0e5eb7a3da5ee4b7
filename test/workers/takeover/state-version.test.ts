// If this fails, stored state no longer fits the code. See "Changing workflow state" in docs/architecture.md.
import { readFileSync } from 'node:fs';
import { STATE_VERSION } from '../../../lib/domain/state/checkpoint.ts';
import { packageFile } from '../../../lib/system/package.ts';
import { MIGRATIONS } from '../../../workers/supervisor/takeover/migrations.ts';
import { breakingChanges, stateShape } from './state-shape.ts';

const file = packageFile(`test/fixtures/state/version-${STATE_VERSION}.txt`);
const stored = readFileSync(file, 'utf8').trimEnd().split('\n');

test('state that was stored under the present version still fits its types, and earlier versions have migrations', () => {
  expect(breakingChanges(stored, stateShape())).toEqual([]);
  expect(Object.keys(MIGRATIONS).map(Number)).toEqual([...Array(STATE_VERSION).keys()].slice(1));
});

test('a renamed key, a lost value and a new required key are breaking, and a new optional key is not', () => {
  const task = 'epic.saved.tasks[]';
  const changed = stored
    .map((line) => line.replace(`${task}.origin`, `${task}.source`))
    .filter((line) => line !== `${task}.state = "dropped"`);
  expect(breakingChanges(stored, [...changed, `${task}.must`, `${task}.may?`, `${task}.may.inner`])).toEqual([
    `gone: ${task}.origin = string`,
    `gone: ${task}.origin?`,
    `gone: ${task}.state = "dropped"`,
    `newly required: ${task}.must`,
  ]);
});
