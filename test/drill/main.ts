// npm run drill -- --help
import { readFileSync, writeFileSync } from 'node:fs';
import { Command, InvalidArgumentError, Option } from 'commander';
import { deal, dice } from './deck.ts';
import { drill } from './drill.ts';
import { type Part, report } from './report.ts';

const SERVERS = ['embedded', 'separate'] as const;

function whole(text: string) {
  if (!/^\d{1,9}$/.test(text)) throw new InvalidArgumentError('It must be a whole number.');
  return Number(text);
}

const program = new Command('npm run drill --')
  .option('--kills <n>', 'how many kills', whole, 200)
  .option('--suspensions <n>', 'how many suspensions (default: one for every six kills)', whole)
  .option('--only <texts...>', 'strikes only at places whose name has one of these texts')
  .option('--seed <n>', 'fixes the deck of blows', whole, 1)
  .option('--lanes <n>', 'how many roots are drilled side by side', whole, 2)
  .addOption(new Option('--server <kind>', 'by default, the lanes have each kind in turn').choices(SERVERS))
  .option('--save <file>', 'also writes the results there')
  .option('--sum <files...>', 'plays nothing, and reports on saved results as one drill')
  .parse();
const options = program.opts();

if (options.sum) process.exit(report(options.sum.map((file) => JSON.parse(readFileSync(file, 'utf8')))));

const began = Date.now();
const roll = dice(options.seed);
const cards = deal(roll, options.kills, options);
if (cards.length === 0) program.error('No blow fits those options.');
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

const part: Part = { seed: options.seed, seconds: Math.round((Date.now() - began) / 1000), lanes: results };
if (options.save) writeFileSync(options.save, JSON.stringify(part));
process.exit(report([part]));
