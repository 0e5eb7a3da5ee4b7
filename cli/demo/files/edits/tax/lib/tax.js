import { percentOf } from './percent.js';

export const TAX_PERCENT = 8;
export const taxed = (cents) => cents + percentOf(cents, TAX_PERCENT);
