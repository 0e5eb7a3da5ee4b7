import { timeSpent } from '../../lib/client/status/time.ts';

const epic = { startedAt: new Date(0).toISOString(), policy: { waves: { concurrency: 2 } } };
const span = (stage, from, to) => ({ stage, from, to });
const dispatched = { type: 'task_dispatched', task: 'a', attempt: 1 };
const passed = (...spans) => ({ type: 'attempt_passed', task: 'a', spans });
const landed = { type: 'task_landed', task: 'a' };
const state = (name) => ({ type: 'epic_state', state: name });
const ask = (type) => ({ type, node: 'e/a' });

test.each([
  [
    'an attempt waits out a usage limit, lands and is reviewed',
    [
      [5, dispatched],
      [60, passed(span('agent', 5, 15), span('agent', 45, 50), span('test', 50, 60))],
      [70, landed],
      [90, state('awaiting_merge')],
    ],
    { planning: 5, agents: 15, gates: 10, waiting: 30, barrier: 10, reviews: 20, people: 10, idleSlots: 75 },
  ],
  ['an attempt still runs', [[10, dispatched]], { planning: 10, running: 90, idleSlots: 90 }],
  [
    'only an ask is open',
    [
      [0, dispatched],
      [10, { type: 'attempt_stopped', task: 'a', spans: [span('agent', 0, 10)] }],
      [10, ask('ask_opened')],
      [80, ask('ask_answered')],
      [80, dispatched],
    ],
    { agents: 10, people: 70, running: 20, idleSlots: 30 },
  ],
  [
    'the epic pauses with a change at the barrier',
    [
      [0, dispatched],
      [10, passed(span('agent', 0, 10))],
      [15, state('paused')],
    ],
    { agents: 10, barrier: 5, people: 85, idleSlots: 20 },
  ],
  [
    'a repair round ends in a wait for permission',
    [
      [0, dispatched],
      [15, { type: 'attempt_repair', task: 'a' }],
      [
        25,
        {
          type: 'attempt_stopped',
          task: 'a',
          spans: [span('agent', 0, 10), span('test', 10, 15), span('agent', 15, 25)],
        },
      ],
      [25, { type: 'permission_needed', task: 'a' }],
    ],
    { agents: 20, gates: 5, repairs: 10, people: 75, idleSlots: 25 },
  ],
  [
    'a task has nothing to do',
    [
      [0, dispatched],
      [10, passed(span('agent', 0, 10))],
      [10, { type: 'task_unchanged', task: 'a' }],
    ],
    { agents: 10, reviews: 90, idleSlots: 10 },
  ],
  [
    'the epic is cancelled during an attempt',
    [
      [0, dispatched],
      [40, state('cancelled')],
    ],
    { total: 40, idleSlots: 40 },
  ],
  ['the epic has closed', [[40, state('cancelled')]], { total: 40, planning: 40 }],
])('where the time went when %s', (_, timeline, expected) => {
  const events = timeline.map(([ms, event]) => ({ ...event, at: new Date(ms).toISOString() }));
  const spent = Object.entries(timeSpent(epic, events, 100)).filter(([, ms]) => ms !== 0);
  expect(Object.fromEntries(spent)).toEqual({ total: 100, ...expected });
});
