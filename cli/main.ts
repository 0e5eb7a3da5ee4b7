#!/usr/bin/env node
import { createRequire } from 'node:module';
import { BUNDLED_COMMANDS } from '../lib/system/bundled-commands.ts';
import type * as Start from './start.ts';

const args = process.argv.slice(2);
const bundle = Object.keys(BUNDLED_COMMANDS).find((file) => BUNDLED_COMMANDS[file]?.includes(args[0] ?? '--help'));
const { start } = bundle
  ? (createRequire(import.meta.url)(`./bundles/${bundle}.cjs`) as typeof Start)
  : await import('./start.ts');
await start(args);
