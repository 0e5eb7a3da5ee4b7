/** A problem that a person can act on. The library throws it; only the command line prints it. */
export class FleetError extends Error {
  override readonly name = 'FleetError';

  /** @param hint What to do about it, ending with a command or a line to paste where there is one. */
  constructor(
    message: string,
    readonly hint?: string,
    options?: ErrorOptions,
  ) {
    super(message, options);
  }
}

/** A command got no verdict, so it may have taken effect. */
export class UnconfirmedError extends FleetError {}

/** A command has not been carried out, and will be once its epic is resumed. */
export class DeferredError extends FleetError {}

/** A bundled command has its own copy of the class, so `instanceof` would miss an error from outside the bundle. */
export const isFleetError = (error: unknown): error is FleetError =>
  error instanceof Error && error.name === 'FleetError';

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

export const hintOf = (error: unknown): string | undefined => (isFleetError(error) ? error.hint : undefined);

/** The message, and on the next line the hint if there is one. */
export const withHint = (error: unknown): string => [messageOf(error), hintOf(error)].filter(Boolean).join('\n');

/** The `code` of a system or SQLite error, such as `ENOENT`. */
export function codeOf(error: unknown): string | undefined {
  const code = (error as { code?: unknown } | null | undefined)?.code;
  return typeof code === 'string' ? code : undefined;
}
