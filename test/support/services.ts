// The services that `fleet init` proposes, so that the tests run those very commands.
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { ProjectFiles } from '../../lib/config/detect/project-files.ts';
import { proposeServices } from '../../lib/config/detect/services.ts';

export const POSTGRES = { image: 'postgres:16', environment: { POSTGRES_USER: 'shop', POSTGRES_DB: 'shop_test' } };
export const REDIS = { image: 'redis:7' };

/** @param containers A compose file's services. It throws if one's program is not installed. */
export async function proposedFor(containers, sandbox = 'auto') {
  const folder = mkdtempSync(join(tmpdir(), 'fleet-test-'));
  writeFileSync(join(folder, 'compose.yaml'), JSON.stringify({ services: containers }));
  const { services, missing } = await proposeServices(new ProjectFiles(folder), process.env, sandbox);
  rmSync(folder, { recursive: true });
  if (missing.length > 0) throw new Error(missing.join('\n'));
  return services;
}
