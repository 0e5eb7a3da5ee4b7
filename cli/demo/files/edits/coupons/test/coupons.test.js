import assert from 'node:assert/strict';
import { test } from 'node:test';
import { percentOff } from '../lib/coupons.js';

test('only a known coupon takes anything off', () => {
  assert.deepEqual(['WELCOME', 'FREE'].map(percentOff), [10, 0]);
});
