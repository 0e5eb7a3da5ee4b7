import assert from 'node:assert/strict';
import { test } from 'node:test';
import { discounted } from '../lib/discount.js';

test('a discount comes off the price', () => {
  assert.equal(discounted(2000, 25), 1500);
});
