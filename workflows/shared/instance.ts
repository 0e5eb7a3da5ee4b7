// What an epic and a node have in common: commands, messages, the journal, checkpoints and continuing as new.
import { CancellationScope, condition, continueAsNew, workflowInfo } from '@temporalio/workflow';
import type { Envelope } from '../../lib/domain/commands.ts';
import type { InstanceStart } from '../../lib/domain/epic/state.ts';
import type { FleetEvent } from '../../lib/domain/events.ts';
import type { Job } from '../../lib/domain/job.ts';
import type { Message } from '../../lib/domain/messages.ts';
import { activities, signed } from './activities.ts';
import { BackgroundTasks } from './background-tasks.ts';
import { keepCheckpoints } from './checkpoint.ts';
import { CommandInbox, type InboxState, newInbox } from './command-inbox.ts';
import { type JournalState, JournalWriter, newJournal } from './journal.ts';
import { Mailbox, type MailState, newMail } from './mailbox.ts';

/** The parts of the state that the classes of those names own. */
export interface InstanceState {
  inbox: InboxState;
  mail: MailState;
  journal: JournalState;
}

export const newInstanceState = (): InstanceState => ({ inbox: newInbox(), mail: newMail(), journal: newJournal() });

/** The input of a run that goes on from the last checkpoint of another build's run. */
export interface Takeover<State> {
  /** A top-level key that this lacks gets its initial value. */
  saved: State;
  /** What that run was sent and had not handled. */
  commands: Envelope[];
  cancelled: boolean;
}

/** A workflow's input, whether it starts, continues as new or takes over. */
export function readInput<State extends InstanceStart>(payload: State | Takeover<State> | null): Takeover<State> {
  const input = signed(payload);
  return 'saved' in input ? input : { saved: input, commands: [], cancelled: false };
}

export abstract class Instance<State extends InstanceStart & InstanceState> {
  readonly background = new BackgroundTasks();
  readonly journal: JournalWriter;
  readonly inbox: CommandInbox;
  readonly mailbox: Mailbox;

  /** Call it in the workflow's own scope. */
  constructor(
    protected readonly data: State,
    { commands, cancelled }: Omit<Takeover<State>, 'saved'>,
  ) {
    this.journal = new JournalWriter(data.instanceId, data.journal);
    this.inbox = new CommandInbox(data.instanceId, data.inbox);
    this.mailbox = new Mailbox(data.mail, {
      put: (row) => this.journal.put(row),
      record: (event) => this.record(event),
      whyClosed: (node) => this.whyClosed(node),
      arrived: (message) => this.messageArrived(message),
    });
    keepCheckpoints(
      () => this.checkpoint(),
      () => {
        this.inbox.commitAnswers(this.journal.batch);
        return this.journal.takeEntry();
      },
    );
    for (const envelope of commands) this.inbox.receive(envelope);
    if (cancelled) CancellationScope.current().cancel();
  }

  /** Whether it is time to continue as new. */
  get isLong(): boolean {
    return workflowInfo().historyLength > this.data.policy.historyEvents;
  }

  job(folder: string): Job {
    const { instanceId, settings } = this.data;
    return { instanceId, settings, userCommit: this.userCommit, folder };
  }

  record(event: FleetEvent): void {
    const recorded = this.journal.record(event);
    const about = this.data.policy.has.notify && this.noticeFor(event);
    if (!about) return;
    const step = { ...this.job('notices'), name: String(recorded.seq) };
    void this.background.add(() => activities('Notify').sendNotification(step, { ...recorded, ...about }));
  }

  protected async continueAsNew(isSteady: () => boolean): Promise<never> {
    await condition(() => this.background.done && isSteady());
    this.inbox.commitAnswers(this.journal.batch);
    this.journal.seal();
    return continueAsNew(this.data);
  }

  protected checkpoint(): object {
    return this.data;
  }

  /** The newest commit that is all the user's own. */
  protected abstract get userCommit(): string;
  /** What `notify` gets besides the event. Undefined if the event does not call for a person. */
  protected abstract noticeFor(event: FleetEvent): { epic?: string; next?: string } | undefined;
  /** Why a node takes no more messages, if it does not. */
  protected abstract whyClosed(node: string): string | undefined;
  /** @returns Whether a running turn may still take the message. */
  protected abstract messageArrived(message: Message): boolean;
}
