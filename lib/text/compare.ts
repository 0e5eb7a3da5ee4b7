/** Orders ISO 8601 times. `localeCompare` would load the collation tables, which takes a tenth of a `fleet status`. */
export const compareTimes = (a: string, b: string): number => Number(a > b) - Number(a < b);
