import assert from 'node:assert/strict';
import { test } from 'node:test';
import { receiptLine } from '../lib/receipt.js';

test('amounts line up on the right', () => {
  assert.equal(receiptLine('Tea', 350), 'Tea        $3.50');
});
