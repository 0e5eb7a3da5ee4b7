// npm run drill -- [--kills N] [--seed N] [--lanes N] [--server embedded|separate]
import { Command, InvalidArgumentError, Option } from 'commander';
import { deal, dice, RANDOM } from './deck.ts';
import { drill } from './drill.ts';

const TARGET_MS = 10_000;
const SERVERS = ['embedded', 'separate'] as const;

function whole(text: string) {
  if (!/^\d{1,9}$/.test(text)) throw new InvalidArgumentError('It must be a whole number.');
  return Number(text);
}

const options = new Command('npm run drill --')
  .option('--kills <n>', 'how many kills; there is one suspension for every six', whole, 200)
  .option('--seed <n>', 'fixes the deck of blows', whole, 1)
  .option('--lanes <n>', 'how many roots are drilled side by side', whole, 2)
  .addOption(new Option('--server <kind>', 'by default, the lanes have each kind in turn').choices(SERVERS))
  .parse()
  .opts();

const began = Date.now();
const roll = dice(options.seed);
const cards = deal(roll, options.kills);
const servers = Array.from({ length: options.lanes || 1 }, (_, lane) => options.server ?? SERVERS[lane % 2]);
const decks = servers.map((_, lane) => cards.filter(({ id }) => id % servers.length === lane));
process.once('SIGINT', () => {
  console.error('No more blows. The rounds are played to their end, so that nothing is left running.');
  for (const deck of decks) deck.length = 0;
});
const results = await Promise.all(
  servers.map((server, lane) =>
    drill({
      server,
      roll,
      deck: decks[lane],
      tell: (line) => console.error(`[${lane + 1}, ${server}] ${line}`),
    }),
  ),
);

const recoveries = results.flatMap((result) => result.recoveries);
const violations = results.flatMap((result) => result.violations);
const total = (name: string) => results.reduce((sum, result) => sum + result[name], 0);

function spread(values: number[]) {
  const sorted = values.filter((value) => value !== undefined).sort((a, b) => a - b);
  const at = (share: number) => sorted[Math.ceil(share * sorted.length) - 1];
  return { median: at(0.5), p95: at(0.95), max: at(1) };
}

function table(keyOf: (recovery) => string, clock = 'ms') {
  const row = (key: string) => {
    const own = recoveries.filter((recovery) => keyOf(recovery) === key);
    const times = own.flatMap((recovery) => recovery[clock] ?? []);
    const late = times.filter((ms) => ms > TARGET_MS).length;
    return [key, { blows: own.length, timed: times.length, ...spread(times), 'over 10 s': late }];
  };
  console.table(Object.fromEntries([...new Set(recoveries.map(keyOf))].sort().map(row)));
}

console.log('Milliseconds from a kill, or from the end of a suspension, until all interrupted work moved again:');
table(({ point }) => (point === RANDOM ? 'random time' : point));
table(({ action, victim, server }) => `${action} ${victim} (${server})`);
table(({ action }) => action);
table(({ action, load }) => `${action}, load ${load < 4 ? 'below 4' : load < 8 ? 'from 4 to 8' : 'over 8'}`);
console.log('The same, counted from when the command that restarts the supervisor had returned:');
table(({ action }) => action, 'afterStartMs');
console.log({
  seed: options.seed,
  seconds: Math.round((Date.now() - began) / 1000),
  rounds: total('rounds'),
  turns: total('turns'),
  letters: total('letters'),
  load: spread(recoveries.map(({ load }) => load)),
  violations,
});
process.exit(violations.length > 0 || recoveries.some(({ afterStartMs }) => afterStartMs > TARGET_MS) ? 1 : 0);
