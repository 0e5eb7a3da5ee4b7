import { FleetError, messageOf } from '../../errors.ts';
import { plural } from '../../text/format.ts';
import { paint } from '../../../cli/output.ts';
import { indent, paragraphs, table } from '../../../cli/render/layout.ts';

export type Check = { name: string; detail: string } & ({ ok: true } | { ok: false; fix: string });

/** The checks made so far, in order. One that fails does not stop the others. */
export class Checks {
  readonly all: Check[] = [];

  /**
   * @param fix What to do if the error itself does not say.
   * @returns What was found, for the checks that build on it.
   */
  async make<T>(
    name: string,
    fix: string,
    find: () => Promise<T>,
    describe: (found: T) => string = String,
  ): Promise<T | undefined> {
    try {
      const found = await find();
      this.all.push({ name, ok: true, detail: describe(found) });
      return found;
    } catch (error) {
      this.all.push({
        name,
        ok: false,
        detail: messageOf(error),
        fix: (error instanceof FleetError && error.hint) || fix,
      });
      return undefined;
    }
  }
}

export function describeChecks({ checks }: { checks: Check[] }): string {
  const failed = checks.filter((check) => !check.ok);
  const rows = checks.map(({ name, ok, detail }) =>
    ok ? [paint.green('ok'), name, detail] : [paint.red('failed'), name, ''],
  );
  return paragraphs(
    table(rows),
    failed.length > 0
      ? [`${plural(failed.length, 'check')} failed.`]
      : ['All is well. No model was called, so no login was put to its provider.'],
    ...failed.map(({ name, detail, fix }) => [paint.bold(name), indent(detail), indent(fix)]),
  );
}
