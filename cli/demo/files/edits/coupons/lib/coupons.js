const COUPONS = new Map([['WELCOME', 10]]);

export const percentOff = (code) => COUPONS.get(code) ?? 0;
