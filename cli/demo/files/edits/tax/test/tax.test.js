import assert from 'node:assert/strict';
import { test } from 'node:test';
import { taxed } from '../lib/tax.js';

test('tax goes on top of the price', () => {
  assert.equal(taxed(1000), 1080);
});
