// Prints what `opencode run` leaves out: retries, early errors, subagents' spend, heartbeats, and the end.
// It also takes messages into the running session.
import { type HttpFailure, watchModelCalls } from '../../program/inside/http-failures.ts';
import { type InboxHooks, inboxHooks, type OpencodeClient } from './inbox.ts';
import { disableRepositoryPlugins, repositoryInstructions } from './repository.ts';

interface BusEvent {
  type: string;
  properties: {
    sessionID?: string;
    info?: { id: string; parentID?: string };
    part?: { type: string };
    error?: object;
    status?: { type: string; attempt?: number; message?: string };
  };
}

interface Hooks extends InboxHooks {
  config(config: { instructions?: string[] }): void;
  event(input: { event: BusEvent }): void;
}

const HEARTBEAT_MS = 200;

// This is a personal plugin, and opencode imports those before a repository's.
disableRepositoryPlugins();

const emit = (event: object): void => void process.stdout.write(`${JSON.stringify(event)}\n`);

export function fleet({ client }: { client: OpencodeClient }): Promise<Hooks> {
  const subagents = new Set<string | undefined>();
  let httpFailure: HttpFailure | undefined;
  let heartbeatAt = 0;
  let steps = 0;
  watchModelCalls((latest) => (httpFailure = latest));
  emit({ type: 'loaded' });

  function event({ event: { type, properties } }: { event: BusEvent }): void {
    const { sessionID, info, part, status } = properties;
    if (type === 'session.created' && info?.parentID) subagents.add(info.id);
    else if (type === 'session.error' && !subagents.has(sessionID)) emit({ type: 'error', error: properties.error });
    else if (status?.type === 'retry') emit({ ...status, ...httpFailure, type: 'retry' });
    else if (status?.type === 'idle' && !subagents.has(sessionID)) emit({ type: 'idle', steps });
    else if (part?.type === 'step-finish' && subagents.has(sessionID)) emit({ type: 'subagent_step', part });
    else if (part?.type === 'step-finish') steps++;
    else if (type.startsWith('message.part.') && Date.now() > heartbeatAt + HEARTBEAT_MS) {
      heartbeatAt = Date.now();
      emit({ type: 'heartbeat' });
    }
  }
  return Promise.resolve({
    ...inboxHooks(client, `${process.env.HOME}/.config/opencode/inbox`, (tags) => emit({ type: 'answered', tags })),
    event,
    config: (config) => void (config.instructions = repositoryInstructions()),
  });
}
