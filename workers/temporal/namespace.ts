import { type Client, Connection, isGrpcServiceError } from '@temporalio/client';
import { msToTs } from '@temporalio/common';
import { SEARCH_ATTRIBUTES } from '../../lib/domain/ids.ts';
import { FleetError, messageOf } from '../../lib/errors.ts';
import type { TemporalEndpoint } from '../../lib/root/supervisor-info.ts';
import { shellWord } from '../../lib/text/shell-quote.ts';
import { connectionSettings } from './connection.ts';

const RETENTION = '90 days';
const INVALID_ARGUMENT = 3;
const ANSWER_MS = 20_000;

/** Sets up the embedded server's namespace. Anyone else's is only checked. */
export async function prepareNamespace(client: Client, endpoint: TemporalEndpoint): Promise<void> {
  if (endpoint.pid === undefined) return checkNamespace(endpoint);
  const config = { workflowExecutionRetentionTtl: msToTs(RETENTION) };
  await client.workflowService.updateNamespace({ namespace: endpoint.namespace, config });
}

export async function checkNamespace(endpoint: TemporalEndpoint, env = process.env): Promise<void> {
  const { address, namespace } = endpoint;
  // Without the usual retries, which would keep a person waiting to learn that a setting is wrong.
  const connection = Connection.lazy({ ...connectionSettings(endpoint, env), interceptors: [] });
  const missing = await connection
    .withDeadline(Date.now() + ANSWER_MS, () => missingAttributes(connection, namespace))
    .finally(() => connection.close())
    .catch((error: unknown) => {
      throw new FleetError(
        `Fleet cannot use the namespace ${namespace} at ${address}: ${messageOf(error)}`,
        'Check TEMPORAL_ADDRESS, TEMPORAL_NAMESPACE and your key or TLS settings: temporal operator namespace describe',
      );
    });
  if (missing.length === 0) return;
  const flags = missing.map((name) => `--name ${name} --type Keyword`).join(' ');
  throw new FleetError(
    `The namespace ${namespace} lacks the search attributes ${missing.join(', ')}.`,
    `Add them: temporal operator search-attribute create --address ${shellWord(address)} --namespace ${shellWord(namespace)} ${flags}`,
  );
}

/** Asks by using each one, since Temporal Cloud does not let a client list them. */
async function missingAttributes({ workflowService }: Connection, namespace: string): Promise<string[]> {
  await workflowService.describeNamespace({ namespace });
  const missing: string[] = [];
  for (const name of SEARCH_ATTRIBUTES) {
    await workflowService.countWorkflowExecutions({ namespace, query: `${name} = ''` }).catch((error: unknown) => {
      if (!isGrpcServiceError(error) || Number(error.code) !== INVALID_ARGUMENT) throw error;
      missing.push(name);
    });
  }
  return missing;
}
