export const pointsFor = (cents) => Math.floor(cents / 100);
