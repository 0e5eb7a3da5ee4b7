import assert from 'node:assert/strict';
import { test } from 'node:test';
import { pointsFor } from '../lib/points.js';

test('each whole dollar earns a point', () => {
  assert.equal(pointsFor(1299), 12);
});
