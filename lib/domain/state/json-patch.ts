// Differences between two JSON values. Histories hold these, so an operation keeps its meaning for good.

type JsonPath = (string | number)[];

export type Operation =
  | { op: 'set'; path: JsonPath; value: unknown }
  | { op: 'remove'; path: JsonPath }
  /** Removes `count` items of an array, from `start` on. */
  | { op: 'cut'; path: JsonPath; start: number; count: number };

type JsonContainer = Record<string | number, unknown>;

const isContainer = (value: unknown): value is JsonContainer => typeof value === 'object' && value !== null;

export const copyJson = <T>(value: T): T => JSON.parse(JSON.stringify(value)) as T;

/** In `after`, stands for a value that is known to be as it is in `before`, and saves comparing it. */
export const UNCHANGED = Symbol('unchanged');

/** What turns `before` into `after`. As in JSON, a key whose value is undefined is no key. */
export function diff(before: object, after: object): Operation[] {
  const patch: Operation[] = [];
  const path: JsonPath = [];

  function compare(key: string | number, old: unknown, now: unknown): void {
    if (old === now || now === UNCHANGED) return;
    path.push(key);
    if (Array.isArray(old) && Array.isArray(now)) compareArrays(old, now);
    else if (isContainer(old) && isContainer(now) && !Array.isArray(old) && !Array.isArray(now))
      compareObjects(old, now);
    else patch.push(now === undefined ? { op: 'remove', path: [...path] } : { op: 'set', path: [...path], value: now });
    path.pop();
  }

  function compareObjects(old: JsonContainer, now: JsonContainer): void {
    for (const key in now) compare(key, old[key], now[key]);
    for (const key in old) if (!(key in now)) compare(key, old[key], undefined);
  }

  function compareArrays(old: unknown[], now: unknown[]): void {
    // Without this, a queue that loses its first item would differ in every other.
    const start = old.length > 1 && now[0] !== UNCHANGED && isSame(old[1], now[0]) && !isSame(old[0], now[0]) ? 1 : 0;
    if (start > 0) patch.push({ op: 'cut', path: [...path], start: 0, count: start });
    const count = old.length - start - now.length;
    if (count > 0) patch.push({ op: 'cut', path: [...path], start: now.length, count });
    for (let index = 0; index < now.length; index++) compare(index, old[start + index], now[index] ?? null);
  }

  compareObjects(before as JsonContainer, after as JsonContainer);
  return patch;
}

function isSame(a: unknown, b: unknown): boolean {
  if (!isContainer(a) || !isContainer(b)) return (a ?? null) === (b ?? null);
  if (Array.isArray(a) !== Array.isArray(b)) return false;
  return [a, b].every((each) => Object.keys(each).every((key) => isSame(a[key], b[key])));
}

/** Changes `target`, which then shares nothing with the patch. */
export function applyPatch(target: object, patch: Operation[]): void {
  const at = (path: JsonPath): JsonContainer =>
    path.reduce((value, key) => value[key] as JsonContainer, target as JsonContainer);
  for (const operation of patch) {
    const { path } = operation;
    const key = path.at(-1) ?? '';
    if (operation.op === 'set') at(path.slice(0, -1))[key] = copyJson(operation.value);
    else if (operation.op === 'remove') Reflect.deleteProperty(at(path.slice(0, -1)), key);
    else (at(path) as unknown as unknown[]).splice(operation.start, operation.count);
  }
}
