export const percentOf = (cents, percent) => Math.floor((cents * percent) / 100);
