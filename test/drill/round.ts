// One round of the drill: a fresh root with an epic and a spawned node, struck again and again until both are done.
import { existsSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { loadavg } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { pathToFileURL } from 'node:url';
import { packageFile } from '../../lib/host/package.ts';
import { poll } from '../../lib/host/poll.ts';
import { readPresence } from '../../lib/host/presence.ts';
import { findProcess, listProcesses } from '../../lib/host/process-table.ts';
import { signal } from '../../lib/host/process.ts';
import { Root } from '../../lib/host/root.ts';
import { Journal } from '../../lib/journal/journal.ts';
import { type EmbeddedServer, startServer } from '../../workers/embedded-server.ts';
import { eventually, externalServerEnv, Fleet, type Project } from '../support/project.ts';
import { type Card, RANDOM, START_UP } from './deck.ts';
import { readLog, writeLog } from './lines.ts';
import { Person } from './person.ts';

const TASKS = [
  ...['clash-1', 'clash-2', 'asker', 'rival-1', 'rival-2', 'plain-1'].map((id) => ({ id })),
  { id: 'plain-2', needs: ['clash-1'] },
  { id: 'plain-3', needs: ['clash-1'] },
];

const ARMED = 6;

export interface Rules {
  /** Cards are taken out of it as they are played. */
  deck: Card[];
  roll(below: number): number;
  /** An embedded server dies with its supervisor. Only a separate one lets the supervisor die alone. */
  server: 'embedded' | 'separate';
  tell(line: string): void;
}

const script = (name: string) => readFileSync(packageFile(`test/drill/scripts/${name}.sh`), 'utf8');

export class Round {
  readonly fleet = new Fleet({ NODE_OPTIONS: `--import=${pathToFileURL(packageFile('test/drill/tripwire.js'))}` });
  readonly folder = this.fleet.folder;
  readonly project: Project;
  readonly roll: Rules['roll'];
  journal!: Journal;
  node!: string;
  recovering = false;
  failed = false;
  private readonly person = new Person(this);
  private readonly root = new Root(this.fleet.root);
  private server?: EmbeddedServer;
  private struck = 0;
  private silent = false;
  private seen?: number;

  constructor(private readonly rules: Rules) {
    this.roll = rules.roll;
    this.fleet.env.DRILL_FOLDER = this.folder;
    this.project = this.fleet.project({
      tasks: TASKS,
      scripts: { edit: script('agent'), turn: script('agent'), gate: script('gate'), 'witness.sh': script('witness') },
      gates: { test: '. "$NOTES/../kit/gate"' },
      config: { waves: { concurrency: 3 } },
    });
  }

  /** Leaves its evidence in `folder`. */
  async play() {
    const { project, folder } = this;
    if (this.rules.server === 'separate') await this.startServer();
    await project.do('up');
    writeFileSync(join(folder, 'charter.md'), 'Read your mail.');
    this.node = await project.do('spawn', '-', join(folder, 'charter.md'));
    await project.start();
    this.journal = Journal.read(this.root.journal);

    const letters = this.person.play().finally(() => (this.silent = true));
    try {
      while (await this.nextStrike()) await this.recover();
      await letters;
    } catch (error) {
      this.failed = true;
      await letters.catch(() => undefined);
      throw error;
    }
    await this.countStrays(Date.now());
    const status = await project.do('status', '--json');
    const { repo, notes, base, branch } = project;
    writeFileSync(join(folder, 'status.json'), status);
    writeFileSync(join(folder, 'round.json'), JSON.stringify({ repo, notes, base, branch, tasks: TASKS }));
  }

  async stop() {
    this.journal?.close();
    await this.fleet.exec(['down']);
    this.server?.process.kill();
  }

  private get isOver() {
    return this.silent && !this.journal.hasPendingWork();
  }

  private get pendingStrike() {
    return readLog(this.folder, 'strikes')[this.struck];
  }

  private async nextStrike() {
    const { deck } = this.rules;
    // A blow at start-up needs another before it.
    if (deck.length > 0 && deck.every(({ point }) => point === START_UP)) deck[0].point = RANDOM;
    if (!this.pendingStrike) this.arm(deck.filter(({ point }) => point !== START_UP));
    await this.until('a blow or the end of the round', () => this.pendingStrike || this.isOver);
    if (this.pendingStrike) return true;
    // A card that has sprung can still be waiting out its delay.
    this.arm([]);
    await sleep(2500);
    return this.pendingStrike !== undefined;
  }

  /** Arms the top few cards only, or the frequent boundaries would all be struck first and the others last. */
  private arm(cards: Card[]) {
    const [draft, armed] = [join(this.folder, 'armed.draft'), join(this.folder, 'armed.json')];
    writeFileSync(draft, JSON.stringify({ cards: cards.slice(0, ARMED), server: this.server?.site.pid }));
    renameSync(draft, armed);
  }

  private async recover() {
    const { deck, tell } = this.rules;
    const strike = this.pendingStrike;
    this.recovering = true;
    this.struck++;
    deck.splice(0, deck.length, ...deck.filter(({ id }) => id !== strike.id));

    const since = await (strike.action === 'kill' ? this.restart(strike) : this.resume(strike));
    const back = Date.now();
    const moving = await this.until('work to move again', () => this.pendingStrike ?? this.moved(strike.at, since));
    const ms = typeof moving === 'number' ? moving - since : undefined;
    const times = ms === undefined ? {} : { ms, afterStartMs: Math.max(0, since + ms - back) };
    writeLog(this.folder, 'recoveries', { ...strike, ...times, server: this.rules.server, load: loadavg()[0] });
    tell(`${strike.action} ${strike.victim}, ${strike.point}: ${ms === undefined ? 'not timed' : `${ms} ms`}`);
    this.recovering = false;
  }

  private async restart({ at, victim, pids }) {
    for (const pid of pids) await eventually('the victim to die', async () => !(await findProcess(pid)));
    if (this.server && victim !== 'supervisor') await this.startServer();
    if (victim === 'server') return at;

    const again = this.rules.deck.slice(0, ARMED).find(({ point }) => point === START_UP);
    if (again) this.arm([again]);
    if (this.roll(3) === 0) await this.person.inject(this.node);
    else await this.project.do('up');
    // A command that was under way may have started the supervisor before the card was armed.
    const sprung = again && !existsSync(join(this.folder, 'armed.json'));
    // One that loses the race for the lease can spring the card and leave before its blow. The card stays in the deck.
    if (sprung) await poll(() => this.pendingStrike, (again.delayMs ?? 0) + 2000);
    else this.arm([]);
    await this.countStrays(at);
    return at;
  }

  private async resume({ pids, supervisor, suspendMs }) {
    await sleep(suspendMs);
    const usurper = readPresence(this.root)!.pid !== supervisor;
    for (const pid of pids) signal(pid, 'SIGCONT');
    if (usurper) throw new Error('a suspended supervisor was replaced');
    return Date.now();
  }

  /** When an activity had started again, and each that the blow cut short had been taken up or had ended. */
  private moved(struckAt: number, since: number) {
    const trace = readLog(this.folder, 'trace').filter(({ activity }) => activity);
    const last = new Map(trace.filter(({ at }) => at <= struckAt).map(({ activity, point }) => [activity, point]));
    const later = trace.filter(({ at }) => at > struckAt && at >= since);
    const times = [
      later.find(({ point }) => point === 'start'),
      ...[...last]
        .filter(([, point]) => point === 'start')
        .map(([key]) => trace.find(({ at, activity }) => at > struckAt && activity === key)),
    ].map((entry) => entry?.at ?? Infinity);
    if (times.every(Number.isFinite)) return Math.max(...times);
    // With nothing left to do there is nothing to time, and the person must speak for there to be more.
    return !this.journal.hasPendingWork() && readPresence(this.root)!.ready && 'idle';
  }

  private async startServer() {
    await this.server?.process.exit;
    this.server = await startServer(new Root(join(this.folder, 'server')), this.server?.site);
    Object.assign(this.fleet.env, externalServerEnv(this.server.site));
  }

  /** Lists the runs that still have a child alive. None that began before `cutOff` may be among them. */
  private async countStrays(cutOff: number) {
    const tag = `stray:${this.project.notes}:`;
    const runs = (await listProcesses()).flatMap(({ command }) => command.split(tag)[1]?.trim() ?? []);
    writeLog(this.folder, 'strays', { cutOff, runs });
  }

  /** While it waits, it compares each new claim that a task is done with where the branch then is. */
  private until<T>(what: string, check: () => T) {
    return eventually(what, () => {
      if (this.seen !== (this.seen = this.journal.revision)) {
        const done = this.journal.list('task').flatMap(({ id, state }) => (state === 'done' ? id : []));
        if (done.length > 0) writeLog(this.folder, 'sightings', { done, landed: this.project.landed() });
      }
      return check();
    });
  }
}
