// Which epics and nodes are closed permanently. The marker outlasts `fleet gc`, since history still holds the signed
// input that started each one, and whoever can reach the Temporal server can send that again.
import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import type { Root } from './root.ts';

export function markClosed(root: Root, instanceId: string): void {
  mkdirSync(root.file('closed'), { recursive: true });
  writeFileSync(root.file('closed', instanceId), '');
}

export const isMarkedClosed = (root: Root, instanceId: string): boolean => existsSync(root.file('closed', instanceId));
