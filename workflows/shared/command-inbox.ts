import { setHandler } from '@temporalio/workflow';
import { COMMAND_TYPES, type CommandResult, type Envelope, type Verdict } from '../../lib/domain/commands.ts';
import { commandSignal, verdictQuery } from '../contract.ts';

export interface InboxState {
  waiting: Envelope[];
  /** The latest commands, oldest first. One that has no verdict yet is never forgotten. */
  known: { id: string; verdict: Verdict | null }[];
}

export const newInbox = (): InboxState => ({ waiting: [], known: [] });

const REMEMBERED = 500;

/** Where people's commands arrive, once each, and where their verdicts are read. */
export class CommandInbox {
  private readonly answered: [id: string, result: CommandResult][] = [];

  constructor(
    private readonly instanceId: string,
    private readonly state: InboxState,
  ) {
    setHandler(verdictQuery, (id) => this.find(id)?.verdict ?? null);
    for (const type of COMMAND_TYPES)
      setHandler(commandSignal(type), (envelope) => void (envelope && this.receive(envelope)));
  }

  receive(envelope: Envelope): void {
    if (this.find(envelope.id)) return;
    this.state.known.push({ id: envelope.id, verdict: null });
    if (envelope.instanceId === this.instanceId) this.state.waiting.push(envelope);
    else this.answer(envelope.id, { refused: 'That was meant for an earlier epic of the same name.' });
  }

  get isEmpty(): boolean {
    return this.state.waiting.length === 0;
  }

  take(): Envelope[] {
    return this.state.waiting.splice(0);
  }

  answer(id: string, result: CommandResult): void {
    this.answered.push([id, result]);
  }

  /** Makes the answers of this workflow task readable. @param batch The journal batch that shows their effects. */
  commitAnswers(batch: number): void {
    const { known } = this.state;
    for (const [id, result] of this.answered.splice(0)) {
      const entry = this.find(id);
      if (entry) entry.verdict = { ...result, batch };
      const oldest = known.findIndex(({ verdict }) => verdict);
      if (known.length > REMEMBERED && oldest !== -1) known.splice(oldest, 1);
    }
  }

  private find(id: string): InboxState['known'][number] | undefined {
    return this.state.known.find((entry) => entry.id === id);
  }
}
