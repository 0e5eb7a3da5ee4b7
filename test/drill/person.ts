// Plays the person of a round, through the command line, while the blows fall. It writes down what it was told.
import { setTimeout as sleep } from 'node:timers/promises';
import { isAtRest } from '../../lib/core/records.ts';
import { writeLog } from './lines.ts';
import type { Round } from './round.ts';

export class Person {
  private letters = 0;
  private readonly answered = new Set<string>();

  constructor(private readonly round: Round) {}

  /** Keeps writing until the epic rests. It is silent during a recovery, so that its commands cannot pass for one. */
  async play() {
    const { round } = this;
    for (let step = 0; !round.failed && (step < 3 || !this.isOver()); step++) {
      await sleep(300 + round.roll(700));
      while (round.recovering && !round.failed) await sleep(100);
      await this.answerAgents();
      if (step % 2 === 0) await this.ask();
      else await this.inject(step % 4 === 1 ? round.node : this.someTask());
    }
  }

  /** With no supervisor up, this waits in the outbox and starts one. */
  inject(node: string) {
    const text = this.letter();
    return this.say({ kind: 'message', node, text }, 'inject', node, text);
  }

  private isOver() {
    const { journal } = this.round;
    return isAtRest(journal.epics()[0].state) && !journal.list('ask').some((ask) => ask.state === 'open');
  }

  private someTask() {
    const running = this.round.journal.list('task').filter(({ state }) => state === 'in_progress');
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
    for (const { node, token, blocking, state } of this.round.journal.list('ask')) {
      if (!blocking || state !== 'open' || this.answered.has(token)) continue;
      if ((await this.answer(node, token)).message) this.answered.add(token);
    }
  }

  private answer(node: string, token: string) {
    const text = this.letter();
    return this.say({ kind: 'answer', node, text, token }, 'inject', node, text, '--token', token);
  }

  private letter() {
    return `letter-${++this.letters}`;
  }

  private async say(entry: object, ...args: string[]) {
    const { exitCode, stdout, stderr } = await this.round.project.exec(...args, '--json');
    const told = exitCode === 0 ? JSON.parse(stdout) : {};
    writeLog(this.round.folder, 'person', { ...entry, ...told, accepted: exitCode === 0, stderr });
    return told;
  }
}
