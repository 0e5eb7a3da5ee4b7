import { ClientContext } from '../lib/client/context.ts';
import { inform, print, printJson, sanitize } from './output.ts';
import { describeImport } from './render/import.ts';

export interface GlobalOptions {
  root?: string;
  json?: boolean;
}

/** The client library's context, with its callbacks tied to the terminal. */
export class CliContext extends ClientContext {
  readonly json: boolean;

  constructor({ root, json = false, acceptFlags = false }: GlobalOptions & { acceptFlags?: boolean }) {
    // The two that are slow to load are imported late, so that `fleet status` does not pay for them.
    super(root, {
      progress: inform,
      planImported: (imported, auto) => inform(describeImport(imported, auto)),
      confirmFlags: async (epic, flags) => (await import('./confirm.ts')).confirmFlags(epic, flags, acceptFlags),
      watchEpic: async (epic) => new (await import('./render/live.ts')).LiveProgress(this, epic),
    });
    this.json = json;
  }

  /** Prints a command's result, as JSON or for a person. */
  report<T>(result: T, render: (result: T) => string): void {
    if (this.json) printJson(result);
    else print(render(sanitize(result)));
  }
}
