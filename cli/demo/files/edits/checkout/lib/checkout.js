import { subtotal } from './cart.js';
import { percentOff } from './coupons.js';
import { discounted } from './discount.js';
import { receiptLine } from './receipt.js';
import { taxed } from './tax.js';

export const checkout = (lines, coupon) => receiptLine('Total', taxed(discounted(subtotal(lines), percentOff(coupon))));
