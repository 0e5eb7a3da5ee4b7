import { percentOf } from './percent.js';

export const discounted = (cents, percent) => cents - percentOf(cents, percent);
