// How to reach a Temporal server, in the variables that Temporal's own tools read.
import { readFileSync } from 'node:fs';
import { Client, Connection } from '@temporalio/client';
import type { NativeConnectionOptions } from '@temporalio/worker';
import { codeOf, FleetError } from '../../lib/errors.ts';
import type { Root } from '../../lib/root/root.ts';
import type { TemporalEndpoint } from '../../lib/root/supervisor-info.ts';
import { RootCodec } from './codec.ts';
import { clientTls } from './credentials.ts';

/** The embedded server is never sent a credential from the environment. */
export function connectionSettings(
  { address, pid, certificateFile }: TemporalEndpoint,
  env = process.env,
): Pick<NativeConnectionOptions, 'address' | 'apiKey' | 'tls'> {
  if (pid !== undefined) return { address, tls: certificateFile !== undefined && clientTls(certificateFile) };
  const pem = (name: string): Buffer | undefined => {
    const [path, data] = [env[`TEMPORAL_TLS_${name}_PATH`], env[`TEMPORAL_TLS_${name}_DATA`]];
    try {
      return path ? readFileSync(path) : data ? Buffer.from(data) : undefined;
    } catch (error) {
      throw new FleetError(`TEMPORAL_TLS_${name}_PATH names ${path}, which cannot be read (${codeOf(error)}).`);
    }
  };
  const [crt, key] = [pem('CLIENT_CERT'), pem('CLIENT_KEY')];
  if (!crt !== !key) {
    throw new FleetError(
      'A client certificate for Temporal needs both of its halves.',
      'Set TEMPORAL_TLS_CLIENT_CERT_PATH and TEMPORAL_TLS_CLIENT_KEY_PATH, or neither.',
    );
  }
  const tls = {
    clientCertPair: crt && key && { crt, key },
    serverRootCACertificate: pem('SERVER_CA_CERT'),
    serverNameOverride: env.TEMPORAL_TLS_SERVER_NAME || undefined,
  };
  const apiKey = env.TEMPORAL_API_KEY || undefined;
  const wanted = env.TEMPORAL_TLS
    ? /^(true|1)$/i.test(env.TEMPORAL_TLS)
    : [apiKey, ...Object.values(tls)].some(Boolean);
  return { address, apiKey, tls: wanted && tls };
}

export function clientFor(root: Root, endpoint: TemporalEndpoint): Client {
  const connection = Connection.lazy({
    ...connectionSettings(endpoint),
    // Without this, a proxy in the environment would be asked for the embedded server.
    channelArgs: {
      'grpc.enable_http_proxy': endpoint.pid === undefined ? 1 : 0,
      'grpc.initial_reconnect_backoff_ms': 100,
      'grpc.max_reconnect_backoff_ms': 1000,
    },
  });
  return new Client({
    connection,
    namespace: endpoint.namespace,
    dataConverter: { payloadCodecs: [new RootCodec(root)] },
  });
}
