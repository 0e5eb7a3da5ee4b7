// The demo's agents: a script in place of a model. It runs in the real sandbox, so it imports nothing of Fleet's.
import { cpSync, existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';

const [files = ''] = process.argv.slice(2);
const { FLEET_STEP: step = '', FLEET_TASK: task = '', FLEET_ATTEMPT: attempt, FLEET_REPAIR: repair } = process.env;
const isFirstTurn = attempt === '1' && !Number(repair);
const read = (path: string): string => readFileSync(path, 'utf8');

if (step === 'edit') {
  // A moment of "work", so that there is something to watch. These two finish second, and so meet the others' changes.
  await sleep(['points', 'receipt'].includes(task) && isFirstTurn ? 2000 : 1000);
  copyIn(task);
  if (isFirstTurn) copyIn(`${task}-at-first`);
  if (task === 'rename' || read('lib/money.js').includes('formatCents')) useNewName();
  console.log(`I am a script, not a model. I copied in the prepared edit for ${task}.`);
} else {
  console.log(JSON.stringify((JSON.parse(read(join(files, 'answers.json'))) as Record<string, unknown>)[step]));
}

/** A file that ends in `.more` is added to the end of the file with the rest of its name. After a conflict there, both sides are kept. */
function copyIn(edit: string): void {
  const folder = join(files, 'edits', edit);
  if (existsSync(folder)) cpSync(folder, '.', { recursive: true });
  for (const more of readdirSync('.').filter((name) => name.endsWith('.more'))) {
    const path = more.replace(/\.more$/, '');
    const text = read(path).replace(/^([<|=>])\1{6}.*\n/gm, '');
    writeFileSync(path, text.includes(read(more)) ? text : text + read(more));
    rmSync(more);
  }
}

function useNewName(): void {
  for (const path of ['lib', 'test'].flatMap((folder) => readdirSync(folder).map((name) => join(folder, name)))) {
    writeFileSync(path, read(path).replace(/\bformat\b/g, 'formatCents'));
  }
}
