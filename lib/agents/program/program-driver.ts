import type { Driver } from '../driver.ts';
import type { AgentProgram } from './agent-program.ts';

export function programDriver(program: AgentProgram): Driver & AgentProgram {
  return { ...program, run: async (turn) => (await import('./run-program.ts')).runProgram(program, turn) };
}
