import { FleetError } from '../errors.ts';
import { behindSshAlias, parseAddress } from './address.ts';
import type { Forge, ForgeProvider, ForgeRepository } from './forge.ts';
import { github } from './github/github.ts';
import { gitlab } from './gitlab/gitlab.ts';

/** The first that hosts a repository is used. A self-hosted server belongs to the client that has a login for it. */
const FORGES: ForgeProvider[] = [github, gitlab];

export async function openForge(repository: ForgeRepository): Promise<Forge> {
  const forge = (await findForge(repository)) ?? (await findForge(await behindSshAlias(repository)));
  if (forge) return forge;
  const host = parseAddress(repository.address)?.host;
  throw new FleetError(
    `Fleet knows no forge at ${repository.address}.`,
    host &&
      `If that is GitHub or GitLab, log in with its command: gh auth login --hostname ${host}, or glab auth login --hostname ${host}`,
  );
}

async function findForge(repository: ForgeRepository | undefined): Promise<Forge | undefined> {
  if (!repository) return undefined;
  for (const open of FORGES) {
    const forge = await open(repository);
    if (forge) return forge;
  }
  return undefined;
}
