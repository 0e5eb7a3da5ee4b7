/** Projections that pick a tool's settings out of a file that also holds other things. */
import { parse as parseJsonc, type ParseError } from 'jsonc-parser';
import { parse as parseToml } from 'smol-toml';
import { parse as parseYaml } from 'yaml';
import { isRecord } from '../../config/fields.ts';
import type { Projection } from './guard.ts';

export const json = (text: string): unknown => JSON.parse(text.replace(/^\ufeff/, '') || '{}');

export function valueAt(value: unknown, keys: string[]): unknown {
  return keys.reduce((inner, key) => (isRecord(inner) && Object.hasOwn(inner, key) ? inner[key] : undefined), value);
}

export const dotted = (value: unknown, keys: string[]): unknown[] => keys.map((key) => valueAt(value, key.split('.')));

export const tomlKeys =
  (...keys: string[]): Projection =>
  (text) =>
    dotted(parseToml(text), keys);

/** A whole file of settings, without its comments, its layout and the versions that it names. Code is compared as text. */
export function settingsIn(path: string): Projection {
  if (path.endsWith('.toml')) return parseToml;
  if (/\.ya?ml$/.test(path))
    return (text): unknown => parseYaml(text.replace(/^ +rev:.*/gm, ''), { logLevel: 'error' });
  if (!/\.jsonc?$/.test(path)) return (text) => text;
  return (text) => {
    const errors: ParseError[] = [];
    const value: unknown = parseJsonc(text, errors, { allowTrailingComma: true });
    return errors.length === 0 && isRecord(value) ? { ...value, $schema: undefined } : text;
  };
}

const codeLines = (text: string): string[] =>
  text
    .split('\n')
    .map((line) => line.trim())
    .filter((line) => !/^(?:[#;]|\/\/|$)/.test(line));

export const matchingLines =
  (pattern: RegExp) =>
  (text: string): string[] =>
    codeLines(text).filter((line) => pattern.test(line));

export const iniSections =
  (header: RegExp): Projection =>
  (text) =>
    text
      .split(/^(?=\[)/m)
      .filter((section) => header.test(section.slice(1)))
      .map(codeLines);

/** Top-level statements, each with what is indented under it. */
export const pythonBlocks =
  (pattern: RegExp): Projection =>
  (text) =>
    text
      .split(/^(?=[^\s#)\]}])/m)
      .map((block) => codeLines(block).join('\n'))
      .filter((block) => pattern.test(block));

/** The blocks in braces that the pattern opens, without their layout. */
export const braceBlocks =
  (opening: RegExp): Projection =>
  (text) =>
    [...text.matchAll(opening)].map(({ index }) => {
      let depth = 0;
      const end = [...text.slice(index).matchAll(/[{}]/g)].find(([brace]) => (depth += brace === '{' ? 1 : -1) <= 0);
      return codeLines(text.slice(index, end && index + end.index))
        .join('')
        .replace(/\s/g, '');
    });

/** What switches Cargo's tests and lints off. A new target with a name and a path does not. */
export const cargoSettings: Projection = (text) => {
  const manifest = parseToml(text);
  const switches = (kind: string, keys: string[]): unknown[] =>
    [manifest[kind] ?? []]
      .flat()
      .map((target) => dotted(target, keys))
      .filter((values) => values.some((value) => value !== undefined));
  return [
    dotted(manifest, ['package.autotests', 'lints', 'profile.test']),
    dotted(manifest.workspace, ['lints', 'default-members', 'exclude']),
    switches('lib', ['test', 'doctest', 'harness']),
    switches('bin', ['test', 'harness']),
    switches('test', ['test', 'harness', 'required-features']),
  ];
};

/** pytest's settings without the list of known markers, and the plugins that the project itself brings. */
export const pytestSettings: Projection = (text) => {
  const project = parseToml(text);
  for (const table of dotted(project, ['tool.pytest', 'tool.pytest.ini_options']))
    if (isRecord(table)) delete table.markers;
  return dotted(project, ['tool.pytest', 'project.entry-points.pytest11', 'project.scripts.pytest']);
};

export const cargoMembers = (text: string): unknown[] =>
  [valueAt(parseToml(text), ['workspace', 'members']) ?? []].flat();

export const mavenSettings: Projection = (text) => {
  const parts =
    text
      .replace(/<!--.*?-->|<version>[^<]*<\/version>|\s/gs, '')
      .match(/<plugin>.*?<\/plugin>|<[\w.]*(?:skip|failure|testSource)[\w.]*>[^<]*/gi) ?? [];
  return parts.filter(
    (part) => !part.startsWith('<plugin>') || /surefire|failsafe|checkstyle|spotbugs|spotless|pmd|jacoco/.test(part),
  );
};
