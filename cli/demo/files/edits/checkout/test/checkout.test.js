import assert from 'node:assert/strict';
import { test } from 'node:test';
import { checkout } from '../lib/checkout.js';

test('tax is charged on the discounted price', () => {
  assert.equal(checkout([{ cents: 500, count: 2 }], 'WELCOME'), 'Total      $9.72');
});
