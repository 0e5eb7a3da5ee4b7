// A wave's gate is recorded with the task on top of its stack, which is seldom the one at fault.
import type { FleetEvent, Recorded } from '../../domain/events.ts';

export type GateEvent = Extract<FleetEvent, { type: 'gate_ran' }> & {
  /** Unset while the wave is only being tried ahead of its turn. */
  wave?: number;
  /** For a red one, the tasks that bisect has blamed in its wave. */
  culprits?: string[];
};

/** The same events, with each wave gate's wave and culprits as far as these events tell them. */
export function withWaves(events: Recorded[]): Recorded[] {
  let open: { wave: number; tasks: string[]; reds: GateEvent[] } | undefined;
  let early: GateEvent[] = [];
  return events.map((event) => {
    if (event.type === 'gate_ran' && event.purpose === 'wave') {
      const gate: Recorded<GateEvent> = { ...event, wave: undefined, culprits: undefined };
      if (open?.tasks.includes(gate.task ?? '')) {
        gate.wave = open.wave;
        if (gate.red) open.reds.push(gate);
      } else early.push(gate);
      return gate;
    }
    if (event.type === 'wave_started') {
      open = { ...event, reds: [] };
      // No task is blamed for these: a gate that ran ahead also held the changes of the waves before it.
      for (const gate of early) if (event.tasks.includes(gate.task ?? '')) gate.wave = event.wave;
      early = early.filter(({ wave }) => wave === undefined);
    } else if (event.type === 'task_dispatched' || event.type === 'task_landed') {
      early = early.filter(({ task }) => task !== event.task);
    } else if (event.type === 'wave_ended') open = undefined;
    else if (open && event.type === 'gate_flaky') open.reds = open.reds.filter(({ commit }) => commit !== event.commit);
    else if (event.type === 'reconcile_demotion' && event.trigger === 'bisect')
      for (const gate of open?.reds ?? []) gate.culprits = [...(gate.culprits ?? []), event.task];
    return event;
  });
}
