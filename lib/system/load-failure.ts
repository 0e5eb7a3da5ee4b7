import { codeOf, FleetError, messageOf } from '../errors.ts';
import { oneLine } from '../text/format.ts';

export const isLoadError = (error: unknown): boolean => /MODULE_NOT_FOUND$|^ERR_DLOPEN/.test(codeOf(error) ?? '');

/** For a part of Fleet's installation, such as a native module, that is missing, damaged or made for another machine. */
export function loadFailure(part: string, cause: unknown): FleetError {
  return new FleetError(
    `${part} does not load on ${process.platform}-${process.arch} with Node ${process.versions.node}: ${oneLine(messageOf(cause), 600)}`,
    'Install Fleet again, with its optional dependencies. Then: fleet doctor',
    { cause },
  );
}
