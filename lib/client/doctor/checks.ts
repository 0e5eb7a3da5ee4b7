import { FleetError, messageOf } from '../../errors.ts';

export type Check = { name: string; detail: string } & ({ ok: true } | { ok: false; fix: string });

/** What to do about a failed check, if its error does not say. */
const FIXES: Record<string, string> = {
  config: 'Correct fleet.yaml, then: fleet doctor',
  base: 'See what git makes of it: git status',
};

/** The checks made so far, in order. One that fails does not stop the others. */
export class Checks {
  readonly all: Check[] = [];

  /** @returns What was found, for the checks that build on it. */
  async run<T>(name: string, find: () => Promise<T>, describe: (found: T) => string = String): Promise<T | undefined> {
    try {
      const found = await find();
      this.all.push({ name, ok: true, detail: describe(found) });
      return found;
    } catch (error) {
      const fix = (error instanceof FleetError && error.hint) || FIXES[name] || 'Put that right, then: fleet doctor';
      this.all.push({ name, ok: false, detail: messageOf(error), fix });
      return undefined;
    }
  }
}
