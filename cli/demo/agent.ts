// The demo's agents: a script in place of a model. It runs in the real sandbox, so it imports nothing of Fleet's.
import { appendFileSync, cpSync, existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';

const [files = ''] = process.argv.slice(2);
const { FLEET_STEP: step = '', FLEET_TASK: task = '', FLEET_ATTEMPT: attempt } = process.env;
const read = (path: string): string => readFileSync(path, 'utf8');

if (step === 'edit') {
  // A moment of "work", so that there is something to watch. These two finish second, and so meet the others' changes.
  await sleep(['points', 'receipt'].includes(task) && attempt === '1' ? 2000 : 1000);
  copyIn(task);
  if (attempt === '1') copyIn(`${task}-at-first`);
  if (task === 'rename' || read('lib/money.js').includes('formatCents')) useNewName();
  console.log(`I am a script, not a model. I copied in the prepared edit for ${task}.`);
} else {
  console.log(JSON.stringify((JSON.parse(read(join(files, 'answers.json'))) as Record<string, unknown>)[step]));
}

/** A file that ends in `.more` is added to the end of its namesake. */
function copyIn(edit: string): void {
  const folder = join(files, 'edits', edit);
  if (existsSync(folder)) cpSync(folder, '.', { recursive: true });
  for (const more of readdirSync('.').filter((name) => name.endsWith('.more'))) {
    appendFileSync(more.replace(/\.more$/, ''), read(more));
    rmSync(more);
  }
}

function useNewName(): void {
  for (const path of ['lib', 'test'].flatMap((folder) => readdirSync(folder).map((name) => join(folder, name)))) {
    writeFileSync(path, read(path).replace(/\bformat\b/g, 'formatCents'));
  }
}
