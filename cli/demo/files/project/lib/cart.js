export const subtotal = (lines) => lines.reduce((sum, { cents, count }) => sum + cents * count, 0);
