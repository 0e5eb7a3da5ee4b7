// One round of the drill: a fresh root with an epic and a spawned node, struck again and again until it is merged.
import { appendFileSync, mkdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { rename } from 'node:fs/promises';
import { loadavg } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { pathToFileURL } from 'node:url';
import { packageFile } from '../../lib/system/package.ts';
import { poll } from '../../lib/system/poll.ts';
import { readSupervisorInfo } from '../../lib/root/supervisor-info.ts';
import { findProcess, listProcesses } from '../../lib/system/process-table.ts';
import { signal } from '../../lib/system/process.ts';
import { Root } from '../../lib/root/root.ts';
import { Journal } from '../../lib/journal/journal.ts';
import { type EmbeddedServer, startServer } from '../../workers/temporal/embedded-server.ts';
import { anotherBuild, switchBuild } from '../support/another-build.ts';
import { eventually, externalServerEnv, Fleet, type Project } from '../support/project.ts';
import { type Card, HELD, RANDOM, START_UP } from './deck.ts';
import { readLog, writeLog } from './lines.ts';
import { Person } from './person.ts';

const TASKS = [
  ...['clash-1', 'clash-2', 'asker', 'rival-1', 'rival-2', 'plain-1'].map((id) => ({ id })),
  { id: 'slip', needs: ['clash-1'] },
  { id: 'guarded', needs: ['clash-1'] },
];

const ARMED = 6;
/** It only keeps a stuck round from hanging. With no blow left, one wait lasts for the whole of a round. */
const PATIENCE_MS = 400_000;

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
  failed = false;
  private readonly person = new Person(this);
  private readonly root = new Root(this.fleet.root);
  private server?: EmbeddedServer;
  private struck = 0;
  private recovering = false;
  /** The cards that the tripwire may spring, until it has or the drill takes them back. */
  private armed: Card[] = [];
  private otherBuild?: string;
  /** The command that began the latest upgrade. */
  private upgrading?: Promise<unknown>;
  /** The cards for which this round has made an upgrade. */
  private readonly upgrades = new Set<Card>();
  private silent = false;
  private seen = 0;

  constructor(private readonly rules: Rules) {
    this.roll = rules.roll;
    this.fleet.env.DRILL_FOLDER = this.folder;
    this.project = this.fleet.project({
      tasks: TASKS,
      scripts: {
        ...{ edit: script('agent'), turn: script('agent'), verify: script('verifier'), gate: script('gate') },
        ...{ check: script('check'), service: script('service'), 'witness.sh': script('witness') },
      },
      gates: { test: '. "$NOTES/../kit/gate"' },
      config: { protect: ['legal/**'], waves: { concurrency: 3 }, roles: { verifier: 'worker' } },
    });
    const { project } = this;
    const run = (name: string) => `NOTES=${project.notes} sh ${project.kit}/${name}`;
    project.reconfigure({ services: { stub: { run: run('service'), ready: 'test -e /tmp/served' } } });
    project.base = project.commit({}, 'Add a service');
    appendFileSync(project.plan, `checks: ${JSON.stringify([{ id: 'goal', about: 'It is met.', run: run('check') }])}`);
    for (const name of ['hold', 'held']) mkdirSync(join(project.notes, name));
    this.fleet.env.DRILL_HELD = join(project.notes, 'held');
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
    const { baseTip } = this.person;
    writeFileSync(join(folder, 'status.json'), status);
    writeFileSync(join(folder, 'round.json'), JSON.stringify({ repo, notes, base, baseTip, branch, tasks: TASKS }));
  }

  async stop() {
    this.journal?.close();
    await this.fleet.exec(['down']);
    this.server?.process.kill();
  }

  get isRecovering() {
    return this.recovering || this.pendingStrike !== undefined;
  }

  private get isOver() {
    // A message is out of the outbox a moment before the journal shows the turn that it causes.
    const hasMail = this.journal.list('message').some(({ state }) => state === 'queued');
    return this.silent && !hasMail && !this.journal.hasPendingWork();
  }

  private get pendingStrike() {
    return readLog(this.folder, 'strikes')[this.struck];
  }

  private async nextStrike() {
    const { deck } = this.rules;
    // A blow at start-up needs another before it.
    if (deck.length > 0 && deck.every(({ point }) => point === START_UP)) deck[0].point = RANDOM;
    while (!this.pendingStrike && !this.isOver) {
      if (!this.dueUpgrade) this.arm(this.nextCards());
      await this.until('a blow or the end of the round', () => this.pendingStrike || this.isOver || this.dueUpgrade);
      await this.disarm();
      const card = this.dueUpgrade;
      if (card && !this.pendingStrike) await this.upgrade(card);
    }
    return this.pendingStrike !== undefined;
  }

  /**
   * The top few cards, or the frequent boundaries would all be struck first and the others last. A rare point is also
   * struck once in every round, or its cards would be left over, with a whole round to play for each.
   */
  private nextCards() {
    const cards = this.rules.deck.filter(({ point, occurs }) => point !== START_UP && occurs !== 'upgrade');
    const struck = new Set(readLog(this.folder, 'strikes').map(({ point }) => point));
    const rare = cards.filter(({ point, occurs }, index) => occurs && (index < ARMED || !struck.has(point)));
    const often = cards.filter(({ occurs }) => !occurs).slice(0, ARMED);
    return [...rare, ...often].filter(
      ({ point }, index, all) => all.findIndex((card) => card.point === point) === index,
    );
  }

  private get dueUpgrade() {
    const top = this.rules.deck.filter(({ occurs }) => occurs !== 'rare').slice(0, ARMED);
    const card = top.find((each) => each.occurs === 'upgrade' && !this.upgrades.has(each));
    return this.journal.list('task').some(({ state }) => state === 'in_progress') ? card : undefined;
  }

  /** The person's next command is of the other build, which replaces the supervisor. Returns at the blow, if any. */
  private async upgrade(card: Card) {
    this.upgrades.add(card);
    this.otherBuild ??= anotherBuild(join(this.folder, 'other-build'));
    this.arm([card]);
    switchBuild(this.fleet, this.upgrades.size % 2 === 1 ? this.otherBuild : undefined);
    // One of the earlier build would put its own supervisor back.
    await this.person.command;
    let ended;
    this.upgrading = this.project.exec('up').then((result) => (ended = result));
    await this.until('the upgrade', () => this.pendingStrike ?? ended);
    await this.disarm();
    if (!this.pendingStrike && ended.exitCode !== 0) throw new Error(`the upgrade failed: ${ended.all}`);
  }

  private arm(cards: Card[]) {
    const draft = join(this.folder, 'armed.draft');
    writeFileSync(draft, JSON.stringify({ cards, server: this.server?.endpoint.pid }));
    renameSync(draft, join(this.folder, 'armed.json'));
    this.armed = cards;
    this.holdFor(cards);
  }

  private holdFor(cards: Card[]) {
    for (const point of HELD) {
      const file = join(this.project.notes, 'hold', point);
      if (cards.some((card) => card.point === point)) writeFileSync(file, '');
      else rmSync(file, { force: true });
    }
  }

  /** If a card has sprung, waits for its blow. A supervisor can leave before that, and then the card stays in the deck. */
  private async disarm() {
    const cards = this.armed.splice(0);
    const isSprung = await rename(join(this.folder, 'armed.json'), join(this.folder, 'disarmed.json')).then(
      () => false,
      () => cards.length > 0,
    );
    if (isSprung) await poll(() => this.pendingStrike, Math.max(...cards.map(({ delayMs = 0 }) => delayMs)) + 2000);
    this.holdFor([]);
  }

  private async recover() {
    const { deck } = this.rules;
    const strike = this.pendingStrike;
    this.recovering = true;
    this.struck++;
    deck.splice(0, deck.length, ...deck.filter(({ id }) => id !== strike.id));
    // Nothing stands still when a command dies. The person runs it again.
    const times = strike.victim === 'command' ? {} : await this.bringBack(strike);
    writeLog(this.folder, 'recoveries', { ...strike, ...times, server: this.rules.server, load: loadavg()[0] });
    this.rules.tell(`${strike.action} ${strike.victim}, ${strike.point}: ${times.ms ? `${times.ms} ms` : 'not timed'}`);
    this.recovering = false;
  }

  private async bringBack(strike): Promise<{ ms?: number; afterStartMs?: number }> {
    const since = await (strike.action === 'kill' ? this.restart(strike) : this.resume(strike));
    const back = Date.now();
    const moving = await this.until('work to move again', () => this.pendingStrike ?? this.moved(strike.at, since));
    if (!this.pendingStrike) await this.upgrading;
    return typeof moving === 'number' ? { ms: moving - since, afterStartMs: Math.max(0, moving - back) } : {};
  }

  private async restart({ at, victim, pids }) {
    for (const pid of pids) await eventually('the victim to die', async () => !(await findProcess(pid)));
    if (this.server && victim !== 'supervisor') await this.startServer();
    if (victim === 'server') {
      // The next blow needs its pid.
      await eventually('another server', () => readSupervisorInfo(this.root)!.temporal!.pid !== pids[0]);
      return at;
    }

    const top = this.rules.deck.filter(({ occurs }) => !occurs).slice(0, ARMED);
    this.arm(top.filter(({ point }) => point === START_UP).slice(0, 1));
    if (this.roll(3) === 0) await this.person.inject(this.node);
    else await this.project.do('up');
    await this.disarm();
    await this.countStrays(at);
    return at;
  }

  private async resume({ pids, supervisor, suspendMs }) {
    await sleep(suspendMs);
    const usurper = readSupervisorInfo(this.root)!.pid !== supervisor;
    for (const pid of pids) signal(pid, 'SIGCONT');
    if (usurper) throw new Error('a suspended supervisor was replaced');
    return Date.now();
  }

  /** When an activity had started again, and each that the blow cut short had been taken up or had ended. */
  private moved(struckAt: number, since: number) {
    const passed = readLog(this.folder, 'trace');
    // The activities of a run that was taken over are not taken up again.
    const takeover = passed.findLastIndex(({ point }) => point.endsWith(' takeover'));
    const trace = passed.slice(takeover + 1).filter(({ activity }) => activity);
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
    return !this.journal.hasPendingWork() && readSupervisorInfo(this.root)!.ready && 'idle';
  }

  private async startServer() {
    await this.server?.process.exit;
    this.server = await startServer(new Root(join(this.folder, 'server')), this.server?.endpoint);
    Object.assign(this.fleet.env, externalServerEnv(this.server.endpoint));
  }

  /** Lists the runs that still have a child alive. None that began before `cutOff` may be among them. */
  private async countStrays(cutOff: number) {
    const tag = `stray:${this.project.notes}:`;
    const runs = (await listProcesses()).flatMap(({ command }) => command.split(tag)[1]?.trim() ?? []);
    writeLog(this.folder, 'strays', { cutOff, runs });
  }

  /** While it waits, it compares each new claim that a task is done with where the branch then is. */
  private async until<T>(what: string, check: () => T) {
    const value = await poll(() => {
      const done = this.journal.list('task').flatMap(({ id, state }) => (state === 'done' ? id : []));
      if (done.length !== this.seen) writeLog(this.folder, 'sightings', { done, landed: this.project.landed() });
      this.seen = done.length;
      return check();
    }, PATIENCE_MS);
    if (!value) throw new Error(`gave up waiting for ${what}`);
    return value;
  }
}
