import { basename } from 'node:path';

const NAMES = new Set(['node_modules', '.venv', 'venv', 'vendor', '.yarn', '.tox', 'deps', 'target']);

/** Whether a folder that no commit has is one that package managers install into. */
export const isDependencyFolder = (path: string): boolean => NAMES.has(basename(path));
