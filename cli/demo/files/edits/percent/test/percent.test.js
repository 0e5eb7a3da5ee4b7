import assert from 'node:assert/strict';
import { test } from 'node:test';
import { percentOf } from '../lib/percent.js';

test('half a cent is rounded up', () => {
  assert.equal(percentOf(995, 10), 100);
});
