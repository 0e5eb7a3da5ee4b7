// Plays the person of a round, through the command line, while the blows fall. It writes down what it was told.
import { setTimeout as sleep } from 'node:timers/promises';
import { isWaitingOrClosed } from '../../lib/domain/records.ts';
import { poll } from '../../lib/system/poll.ts';
import { readLog, writeLog } from './lines.ts';
import type { Round } from './round.ts';

export class Person {
  /** The last command that was begun. */
  command?: Promise<unknown>;
  /** Where the base was before the merge. */
  baseTip?: string;
  private letters = 0;
  private readonly answered = new Set<string>();

  constructor(private readonly round: Round) {}

  /** Keeps writing until the epic waits for its merge, and then merges it. */
  async play() {
    const { round } = this;
    for (let step = 0; !round.failed && (step < 3 || !this.isOver()); step++) {
      await sleep(300 + round.roll(700));
      await this.calm();
      await this.answerAgents();
      await this.allow();
      if (step % 2 === 0) await this.ask();
      else await this.inject(step % 4 === 1 ? round.node : this.someTask());
    }
    if (!round.failed) await this.merge();
  }

  /** With no supervisor up, this waits in the outbox and starts one. */
  inject(node: string) {
    const text = this.letter();
    return this.say({ kind: 'message', node, text }, 'inject', node, text);
  }

  /** The person is silent during a recovery, so that their commands cannot pass for one. */
  private calm() {
    return poll(() => !this.round.isRecovering || this.round.failed);
  }

  private isOver() {
    const { journal } = this.round;
    return journal.snapshot(
      () => isWaitingOrClosed(journal.epics()[0].state) && this.agentAsks().length + this.waiting().length === 0,
    );
  }

  private agentAsks() {
    return this.round.journal.list('ask').filter(({ blocking, state }) => blocking && state === 'open');
  }

  private waiting() {
    return this.round.journal.list('task').filter(({ permission }) => permission);
  }

  /** Never the one that needs permission, since a message would rightly give it a turn after the allow. */
  private someTask() {
    const tasks = this.round.journal.list('task');
    const running = tasks.filter(({ id, state }) => state === 'in_progress' && id !== 'guarded');
    const task = running[this.round.roll(running.length + 2)];
    return task ? `${this.round.project.name}/${task.id}` : this.round.node;
  }

  /** Every third answer races the deadline. The other asks take their default. */
  private async ask() {
    const { node, roll } = this.round;
    const text = this.letter();
    const flags = ['--default', text, '--ttl-seconds', String(2 + roll(7))];
    const { token } = await this.say({ kind: 'ask', node, text }, 'ask', node, 'Go on?', ...flags);
    if (token && roll(3) === 0) await this.answer(node, token);
  }

  private async answerAgents() {
    for (const { node, token } of this.agentAsks()) {
      if (!this.answered.has(token) && (await this.answer(node, token)).message) this.answered.add(token);
    }
  }

  private answer(node: string, token: string) {
    const text = this.letter();
    return this.say({ kind: 'answer', node, text, token }, 'inject', node, text, '--token', token);
  }

  private async allow() {
    const { name } = this.round.project;
    for (const { id } of this.waiting()) await this.insist({ kind: 'allow', node: `${name}/${id}` }, 'allow', name, id);
  }

  /** Half of the time the base has moved, so that the merged tree needs a gate of its own. */
  private async merge() {
    const { project, roll } = this.round;
    this.baseTip = roll(2) === 0 ? project.commit({ 'mine.md': 'Mine.\n' }) : project.base;
    await this.insist({ kind: 'merge' }, 'merge', project.name);
  }

  /** Runs a command again for as long as it fails under a blow. */
  private async insist(entry: object, ...args: string[]) {
    const blows = () => readLog(this.round.folder, 'strikes').length;
    for (let before = -1; before !== blows() && !this.round.failed;) {
      await this.calm();
      before = blows();
      if ((await this.say(entry, ...args)).accepted) return;
    }
  }

  private letter() {
    return `letter-${++this.letters}`;
  }

  private async say(entry: object, ...args: string[]) {
    const began = Date.now();
    const { exitCode, stdout, stderr } = await (this.command = this.round.project.exec(...args, '--json'));
    const told = { ...(exitCode === 0 ? JSON.parse(stdout) : {}), accepted: exitCode === 0 };
    writeLog(this.round.folder, 'person', { ...entry, ...told, began, stderr });
    return told;
  }
}
