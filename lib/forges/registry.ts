import { FleetError } from '../errors.ts';
import type { Forge, ForgeProvider, ForgeRepository } from './forge.ts';
import { github } from './github/github.ts';

/** The first that hosts a repository is used. GitHub takes any address, so it stays last. */
const FORGES: ForgeProvider[] = [github];

export function openForge(repository: ForgeRepository): Forge {
  const [forge] = FORGES.flatMap((open) => open(repository) ?? []);
  if (!forge) throw new FleetError(`Fleet knows no forge at ${repository.address}.`);
  return forge;
}
