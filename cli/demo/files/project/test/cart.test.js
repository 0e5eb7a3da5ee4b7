import assert from 'node:assert/strict';
import { test } from 'node:test';
import { subtotal } from '../lib/cart.js';

test('a line counts as often as it was bought', () => {
  assert.equal(subtotal([{ cents: 250, count: 3 }]), 750);
});
