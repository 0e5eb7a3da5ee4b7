// A Fleet whose user has all four real programs, each with a scripted model of its own.
import { type Script, startModelServer } from '../../support/model-server.ts';
import { useNewcomer } from '../../support/newcomer.ts';
import { PROGRAMS, realAgent } from '../../support/real-agents.ts';

/** Call it at the top of a test file. */
export async function useRealAgents() {
  const fleet = await useNewcomer();
  const models = {};
  const agents = {};
  for (const driver of PROGRAMS) {
    models[driver] = await startModelServer();
    const { agent, env } = realAgent(driver, models[driver], fleet.env.HOME);
    agents[driver] = agent;
    Object.assign(fleet.env, env);
  }
  afterAll(() => Promise.all(PROGRAMS.map((driver) => models[driver].close())));
  return { fleet, models, agents };
}

/** Follows the last of these scripts whose key is in one of Fleet's prompts. */
export function byPrompt(scripts: Record<string, Script>): Script {
  return (request) => {
    const prompts = request.messages.filter(({ role }) => role === 'user');
    const key = Object.keys(scripts).findLast((words) => prompts.some(({ text }) => text.includes(words)));
    return scripts[key](request);
  };
}
