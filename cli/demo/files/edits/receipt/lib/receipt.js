import { format } from './money.js';

export const receiptLine = (label, cents) => `${label.padEnd(8)}${format(cents).padStart(8)}`;
