// Opening the session of one turn.
import * as acp from '@agentclientprotocol/sdk/unstable';
import { FleetError } from '../../errors.ts';
import type { Turn } from '../driver.ts';
import { AUTH_REQUIRED } from './failure.ts';

const { session } = acp.methods.agent;

export interface AcpSession {
  sessionId: string;
  configOptions?: acp.SessionConfigOption[] | null;
}

export const canResume = ({ loadSession, sessionCapabilities }: acp.AgentCapabilities): boolean =>
  loadSession === true || !!sessionCapabilities?.resume;

/** Returns nothing if the program cannot go on in the turn's session. */
export async function openSession(
  agent: acp.ClientContext,
  capabilities: acp.AgentCapabilities,
  { session: sessionId, workspace }: Turn,
): Promise<AcpSession | undefined> {
  const place = { cwd: workspace, mcpServers: [] };
  if (!sessionId) return agent.request(session.new, place);
  if (!canResume(capabilities)) return undefined;
  try {
    const method = capabilities.loadSession ? session.load : session.resume;
    return { ...(await agent.request(method, { ...place, sessionId })), sessionId };
  } catch (error) {
    // Programs agree on no code for a missing session. Any other cause shows again when a new one is opened.
    if (error instanceof acp.RequestError && error.code !== AUTH_REQUIRED) return undefined;
    throw error;
  }
}

/** An agent counts as its model's family in a review, so it must never run another model in silence. */
export async function chooseModel(
  agent: acp.ClientContext,
  { sessionId, configOptions }: AcpSession,
  model: string,
): Promise<void> {
  const option = configOptions?.find(({ category, id }) => (category ?? id) === 'model');
  if (!option) {
    throw new FleetError(
      `The agent's program offers no choice of model over ACP, so Fleet cannot set it to ${model}.`,
      "In fleet.yaml, replace the agent's `model` with the program's own option in `args`, and name its `family`.",
    );
  }
  if (option.currentValue === model) return;
  await agent
    .request(session.setConfigOption, { sessionId, configId: option.id, value: model })
    .catch((error: Error) => {
      throw new FleetError(
        `The agent's program refused the model ${model}: ${error.message}`,
        "Correct the agent's `model` in fleet.yaml.",
      );
    });
}
