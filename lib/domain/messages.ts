/** A: steered into a running turn. B: waits for the next turn. C: waited in the journal for a supervisor. */
export type Tier = 'A' | 'B' | 'C';

export interface Message {
  id: string;
  node: string;
  text: string;
  /** `person`, `agent` for the person's own coding agent, `default` for an ask's own answer, or the node that sent it. */
  from: string;
  state: 'queued' | 'delivered' | 'undeliverable';
  tier: Tier;
  at: string;
  /** The question that it answers. */
  answers?: string;
}

export interface Ask {
  token: string;
  node: string;
  question: string;
  default: string | null;
  priority: number;
  /** Null without a default: then it waits for a person. */
  deadlineAt: string | null;
  /** The agent itself asked, and takes no turn until it has the answer. */
  blocking: boolean;
  state: 'open' | 'answered' | 'defaulted' | 'withdrawn';
  at: string;
}

const ASK_TTL_SECONDS = 600;
const ASK_PRIORITY = 5;

export interface Question {
  question: string;
  default?: string;
  priority?: number;
  ttlSeconds?: number;
}

export function newAsk(token: string, node: string, asked: Question, blocking: boolean, now: number): Ask {
  const deadline = new Date(now + (asked.ttlSeconds ?? ASK_TTL_SECONDS) * 1000);
  return {
    token,
    node,
    question: asked.question,
    default: asked.default ?? null,
    priority: asked.priority ?? ASK_PRIORITY,
    deadlineAt: asked.default === undefined ? null : deadline.toISOString(),
    blocking,
    state: 'open',
    at: new Date(now).toISOString(),
  };
}

export function newMessage(id: string, node: string, text: string, from: string, now: number): Message {
  return { id, node, text, from, state: 'queued', tier: 'B', at: new Date(now).toISOString() };
}

/** Short enough to type, from the random end of a UUID. */
export const newToken = (uuid: string): string => uuid.slice(-10);
