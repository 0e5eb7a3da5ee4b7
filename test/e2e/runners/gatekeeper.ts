// What stands in front of a hosted Temporal server: TLS with its own authority, client certificates and an API key.
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { connect, createSecureServer } from 'node:http2';
import { join } from 'node:path';
import { run } from '../../../lib/system/run.ts';

const SERVER_NAME = 'temporal.test';
export const API_KEY = 'dummy-temporal-key-0123456789';

async function certificate(folder, name) {
  const [key, crt] = ['key', 'crt'].map((ending) => join(folder, `${name}.${ending}`));
  const names = ['-subj', `/CN=${name}`, '-addext', `subjectAltName=DNS:${name}`];
  const kind = ['-newkey', 'ec', '-pkeyopt', 'ec_paramgen_curve:P-256', '-nodes', '-days', '2'];
  const signer = ['-CA', join(folder, 'ca.crt'), '-CAkey', join(folder, 'ca.key')];
  const leaf = name === 'ca' ? [] : [...signer, '-addext', 'basicConstraints=CA:FALSE'];
  await run('openssl', ['req', '-x509', ...kind, ...names, ...leaf, '-keyout', key, '-out', crt]);
  return { key: readFileSync(key), cert: readFileSync(crt) };
}

/** @returns The variables with which a client gets through, and the way to close it. */
export async function gatekeeper(folder, temporal) {
  const ca = await certificate(folder, 'ca');
  const [own, client] = [await certificate(folder, SERVER_NAME), await certificate(folder, 'client')];
  const behind = connect(`http://${temporal}`).on('error', () => undefined);
  const server = createSecureServer({ ...own, ca: ca.cert, requestCert: true, rejectUnauthorized: true });
  const sessions = [behind];
  server.on('session', (session) => sessions.push(session));
  server.on('stream', (stream, headers) => {
    stream.on('error', () => undefined);
    if (headers.authorization === `Bearer ${API_KEY}`)
      return relay(stream, behind.request({ ...headers, ':scheme': 'http' }));
    const refusal = { 'content-type': 'application/grpc', 'grpc-status': 16, 'grpc-message': 'wrong API key' };
    stream.respond(refusal, { endStream: true });
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return {
    env: {
      TEMPORAL_ADDRESS: `127.0.0.1:${server.address().port}`,
      TEMPORAL_API_KEY: API_KEY,
      TEMPORAL_TLS_SERVER_NAME: SERVER_NAME,
      TEMPORAL_TLS_SERVER_CA_CERT_PATH: join(folder, 'ca.crt'),
      TEMPORAL_TLS_CLIENT_CERT_PATH: join(folder, 'client.crt'),
      TEMPORAL_TLS_CLIENT_KEY_DATA: client.key.toString(),
    },
    close() {
      for (const session of sessions) session.destroy();
      server.close();
    },
  };
}

/** gRPC puts a call's status in its trailers, or in its headers if there is no answer. */
function relay(stream, onward) {
  let trailers = {};
  stream.pipe(onward.on('error', () => stream.close()));
  stream.on('close', () => onward.close()).on('wantTrailers', () => stream.sendTrailers(trailers));
  onward.on('trailers', (given) => (trailers = given));
  onward.on('response', (headers) => {
    if (stream.destroyed) return;
    const isAll = 'grpc-status' in headers;
    stream.respond(headers, { endStream: isAll, waitForTrailers: !isAll });
    if (!isAll) onward.pipe(stream);
  });
}
