// The names in the workflows' contract, checked against it by type alone, so that no workflow code is loaded here.
import type * as contract from '../../workflows/contract.ts';
import { type RunMemo, STATE_VERSION } from '../../lib/domain/state/checkpoint.ts';
import { BUILD_ID } from '../../lib/system/build-id.ts';

export const REPORT = { type: 'signal', name: 'report' } as typeof contract.reportSignal;
export const VERDICT = { type: 'query', name: 'verdict' } as typeof contract.verdictQuery;
export const STATUS = { type: 'query', name: 'status' } as typeof contract.statusQuery;
export const ACCEPTED = { type: 'signal', name: 'accepted' } as typeof contract.acceptedSignal;

/** Every epic and node is started with this. */
export const RUN_MEMO: RunMemo = { build: BUILD_ID, version: STATE_VERSION };
