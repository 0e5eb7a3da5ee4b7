export const percentOf = (cents, percent) => Math.round((cents * percent) / 100);
