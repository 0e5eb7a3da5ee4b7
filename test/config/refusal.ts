import { FleetError } from '../../lib/errors.ts';

/** The message of the FleetError that `read` throws. Any other outcome fails the test. */
export function refusalOf(read: () => unknown): string {
  let result;
  try {
    result = read();
  } catch (error) {
    if (error instanceof FleetError) return error.message;
    throw error;
  }
  throw new Error(`expected a refusal, got ${JSON.stringify(result).slice(0, 500)}`);
}
