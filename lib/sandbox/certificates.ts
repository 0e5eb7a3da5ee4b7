import { existsSync } from 'node:fs';
import { isAbsolute } from 'node:path';
import type { Environment } from '../system/process.ts';

const VARIABLES = [
  ...['SSL_CERT_FILE', 'SSL_CERT_DIR', 'NODE_EXTRA_CA_CERTS', 'REQUESTS_CA_BUNDLE', 'CURL_CA_BUNDLE', 'PIP_CERT'],
  ...['GIT_SSL_CAINFO', 'GIT_SSL_CAPATH', 'CARGO_HTTP_CAINFO', 'NIX_SSL_CERT_FILE', 'AWS_CA_BUNDLE', 'DENO_CERT'],
  ...['GRPC_DEFAULT_SSL_ROOTS_FILE_PATH', 'HTTPLIB2_CA_CERTS', 'CONDA_SSL_VERIFY'],
];

/** The certificate authorities that the user trusts: the variables, and the files and folders that they name. */
export function findCertificates(userEnv: NodeJS.ProcessEnv): { env: Environment; paths: string[] } {
  const env: Environment = {};
  for (const name of VARIABLES) {
    const paths = (userEnv[name] ?? '').split(':').filter((path) => isAbsolute(path) && existsSync(path));
    if (paths.length > 0) env[name] = paths.join(':');
  }
  return { env, paths: [...new Set(Object.values(env).flatMap((value) => value.split(':')))] };
}
