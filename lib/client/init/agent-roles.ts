// Which of the user's agents a new fleet.yaml names, and in which roles.
import type { DiscoveredAgent } from '../../agents/discover.ts';
import { driverOf, type ProgramName } from '../../agents/drivers.ts';
import type { Login } from '../../agents/logins/access.ts';
import { familyOf } from '../../config/model-families.ts';

export interface ChosenAgent {
  name: string;
  entry: { driver: ProgramName; command?: string[]; model?: string; family?: string };
  /** Where its login is. Missing for the placeholder that is written when no agent can be used. */
  source?: string;
  family?: string;
}

export interface AgentRoles {
  /** The first is the worker and the architect. */
  members: [ChosenAgent, ...ChosenAgent[]];
  reviewers: string[];
  /** The model families that the reviewers span. */
  families: string[];
}

export const FULL_QUORUM = 3;

/** Each usable program once, and again for each further model family that it reaches, up to a full quorum. */
export function chooseAgents(found: DiscoveredAgent[]): AgentRoles {
  const members: ChosenAgent[] = [];
  const families = (): string[] => [...new Set(members.flatMap(({ family }) => family ?? []))];
  const isNew = ({ family }: Login): boolean => family !== undefined && !families().includes(family);

  for (const { name, logins, ...program } of found) {
    const login = logins.find(isNew) ?? logins[0];
    if (login) members.push(memberFor(name, program, login));
  }
  for (const { name, logins, ...program } of found) {
    for (const login of logins) {
      if (families().length < FULL_QUORUM && isNew(login))
        members.push(memberFor(`${name}-${login.family}`, program, login));
    }
  }

  const { driver = 'claude', name = driver, command } = found.find(({ program }) => program) ?? {};
  const [first = { name, entry: { driver, command } }, ...others] = members;
  const spanned = families().slice(0, FULL_QUORUM);
  const reviewers = spanned.flatMap((family) => members.find((member) => member.family === family)?.name ?? []);
  return { members: [first, ...others], reviewers: reviewers.length > 0 ? reviewers : [first.name], families: spanned };
}

function memberFor(
  name: string,
  { driver, command }: ChosenAgent['entry'],
  { model, family, source }: Login,
): ChosenAgent {
  const isInferred = familyOf({ model, args: [] }, driverOf({ driver, command }).family) === family;
  return { name, entry: { driver, command, model, family: isInferred ? undefined : family }, source, family };
}
