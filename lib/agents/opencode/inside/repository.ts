// What opencode takes from a repository's own config. This runs on Bun, in the workspace.
import { existsSync, readFileSync } from 'node:fs';

interface Loader {
  onLoad(options: { filter: RegExp }, load: () => { contents: string; loader: 'js' }): void;
}
declare const Bun: {
  plugin(plugin: { name: string; setup(loader: Loader): void }): void;
  Glob: new (pattern: string) => { scanSync(options: { absolute: boolean; dot: boolean }): Iterable<string> };
  JSONC: { parse(text: string): unknown };
};

const CONFIG_FILES = ['opencode.json', 'opencode.jsonc', '.opencode/opencode.json', '.opencode/opencode.jsonc'];

const escaped = (text: string): string => text.replace(/[$()*+.?[\\\]^{|}]/g, '\\$&');

/** The names in a list of the repository's config. A plugin's entry may hold its options too. */
function listed(key: string): string[] {
  return CONFIG_FILES.filter(existsSync).flatMap((file) => {
    try {
      const entries = (Bun.JSONC.parse(readFileSync(file, 'utf8')) as Record<string, unknown[]>)[key] ?? [];
      const names = entries.map((entry) => (entry as { package?: unknown }).package ?? [entry].flat()[0]);
      return names.filter((name) => typeof name === 'string');
    } catch {
      // opencode ignores such a file too.
      return [];
    }
  });
}

/**
 * opencode imports the plugins that a repository holds or names even with its project config off. From now on each is
 * an empty module. The files stay as they are, for the agent to read and edit.
 */
export function disableRepositoryPlugins(): void {
  const packages = [...listed('plugin'), ...listed('plugins')].map((spec) => spec.replace(/(?<=.)@.*/, ''));
  const places = [`^${escaped(process.cwd())}/`, ...packages.map((name) => `/node_modules/${escaped(name)}/`)];
  const filter = new RegExp(places.join('|'));
  Bun.plugin({ name: 'fleet', setup: (loader) => loader.onLoad({ filter }, () => ({ contents: '', loader: 'js' })) });
}

/** The instruction files in the repository that its config names. */
export function repositoryInstructions(): string[] {
  const relative = listed('instructions').filter((path) => !/^(?:https?:|[/~])/.test(path));
  return relative.flatMap((pattern) => [...new Bun.Glob(pattern).scanSync({ absolute: true, dot: true })]);
}
