// The names in the workflows' contract, checked against it by type alone, so that no workflow code is loaded here.
import type * as contract from '../workflows/contract.ts';

export const COMMAND = { type: 'signal', name: 'command' } as typeof contract.commandSignal;
export const VERDICT = { type: 'query', name: 'verdict' } as typeof contract.verdictQuery;
export const STANDING = { type: 'query', name: 'standing' } as typeof contract.standingQuery;
export const ACCEPTED = { type: 'signal', name: 'accepted' } as typeof contract.acceptedSignal;
