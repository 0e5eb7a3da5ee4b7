// Joins the protocol's SDK to a running program. Fleet offers no files and no terminal, so every tool runs in the sandbox.
import { setImmediate as nextTask } from 'node:timers/promises';
import * as acp from '@agentclientprotocol/sdk/unstable';
import { FleetError } from '../../errors.ts';
import type { ProgramChannel, ProgramEnd, ProgramListener } from '../program/agent-program.ts';

const GREETING_MS = 120_000;
const HINT = "Check that the agent's `command` and `args` in fleet.yaml start its ACP server, then: fleet doctor";

export interface AcpClient {
  run(agent: acp.ClientContext): Promise<ProgramEnd>;
  update?(update: acp.SessionUpdate): void;
  permit?(request: acp.RequestPermissionRequest): acp.RequestPermissionOutcome;
}

export function connect(channel: ProgramChannel, client: AcpClient): ProgramListener {
  const { readable, writable } = new TransformStream<acp.AnyMessage, acp.AnyMessage>();
  const received = writable.getWriter();
  const sent = new WritableStream<acp.AnyMessage>({ write: (message) => channel.send(message) });

  // The SDK would answer or log an error of Fleet's own, such as a full disk, and the turn would go on unrecorded.
  let thrown: { error: unknown } | undefined;
  const strictly = <T>(handle: () => T): T => {
    try {
      return handle();
    } catch (error) {
      thrown ??= { error };
      throw error;
    }
  };
  acp
    .client({ name: 'fleet' })
    .onNotification(acp.methods.client.session.update, ({ params }) => strictly(() => client.update?.(params.update)))
    .onRequest(acp.methods.client.session.requestPermission, ({ params }) => ({
      outcome: strictly(() => client.permit?.(params)) ?? { outcome: 'cancelled' },
    }))
    .connectWith({ readable, writable: sent }, (agent) => client.run(agent))
    .then(
      (end) => channel.end(end),
      (error: unknown) => (thrown ??= { error }),
    );

  return async (message) => {
    // A write fails once the connection is closed, which the lines above report.
    await received.write(message as acp.AnyMessage).catch(() => undefined);
    // The SDK has acted on a message by the next task. So a program's exit never overtakes its last answer.
    await nextTask();
    if (thrown) throw thrown.error;
  };
}

export async function initialize(agent: acp.ClientContext, channel: ProgramChannel): Promise<acp.InitializeResponse> {
  // A program that waits for a person would otherwise look like an idle agent, and cost an attempt.
  const reason = `The agent's program did not answer the protocol's first request. ${HINT}`;
  const timer = setTimeout(() => channel.end({ kind: 'fault', reason }), GREETING_MS).unref();
  const answer = await agent
    .request(acp.methods.agent.initialize, {
      protocolVersion: acp.PROTOCOL_VERSION,
      clientCapabilities: { session: { notices: {} } },
    })
    .catch((error: Error) => {
      throw new FleetError(`The agent's program refused the protocol's first request: ${error.message}`, HINT);
    })
    .finally(() => clearTimeout(timer));
  if (answer.protocolVersion === acp.PROTOCOL_VERSION) return answer;
  throw new FleetError(
    `The agent's program speaks version ${answer.protocolVersion} of ACP, and Fleet speaks version ${acp.PROTOCOL_VERSION}.`,
    'Install a version of the program that speaks it too.',
  );
}
