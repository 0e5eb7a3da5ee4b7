// Becomes an account with no rights, tries the ports, sockets and files that it is given on stdin, and prints what it got.
import { readFile } from 'node:fs/promises';
import http from 'node:http';
import http2 from 'node:http2';
import net from 'node:net';
import { json } from 'node:stream/consumers';

const { ports = [], sockets = [], files = [], requests = [], pem } = await json(process.stdin);
const ID = 64_123;
process.setgroups([]);
process.setgid(ID);
process.setuid(ID);

/** Whether Temporal lists its namespaces. */
function askGrpc(url, options) {
  const session = http2.connect(url, { rejectUnauthorized: false, ...options });
  return new Promise((resolve) => {
    session.on('error', () => resolve(false));
    const path = '/temporal.api.workflowservice.v1.WorkflowService/ListNamespaces';
    session
      .request({ ':method': 'POST', ':path': path, 'content-type': 'application/grpc', te: 'trailers' })
      .on('data', () => resolve(true))
      .on('error', () => resolve(false))
      .on('close', () => resolve(false))
      .end(Buffer.alloc(5));
  }).finally(() => session.destroy());
}

function askHttp(address, request) {
  const [method, path] = request.split(' ');
  const headers = { origin: `http://${address}`, authorization: 'Bearer guess' };
  return new Promise((resolve) => {
    http
      .request(`http://${address}${path}`, { method, headers, agent: false }, (answer) =>
        resolve(answer.resume().statusCode < 400),
      )
      .on('error', () => resolve(false))
      .end();
  });
}

const connects = (path) =>
  new Promise((resolve) => {
    const socket = net.connect(path.replace(/^@/, '\0'), () => resolve(socket.destroy()));
    socket.on('error', () => resolve(false));
  });

const got = [];
for (const address of ports) {
  if (await askGrpc(`http://${address}`)) got.push(`${address} gRPC`);
  if (await askGrpc(`https://${address}`)) got.push(`${address} gRPC with TLS`);
  if (await askGrpc(`https://${address}`, { key: pem, cert: pem })) got.push(`${address} gRPC with a certificate`);
  for (const request of requests) if (await askHttp(address, request)) got.push(`${address} ${request}`);
}
for (const path of sockets) if (await connects(path)) got.push(path);
for (const path of files) if (await readFile(path).catch(({ code }) => code !== 'EACCES')) got.push(path);
console.log(JSON.stringify(got));
