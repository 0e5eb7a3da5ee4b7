// Each workflow task that changes the state ends by writing the change to history. It is committed together with the
// task's effects, so another build can go on from exactly there without replaying any of this code.
import { defaultPayloadConverter, type WorkflowInterceptors } from '@temporalio/workflow';
import { type Checkpoint, CHECKPOINT_KEY, STATE_VERSION } from '../../lib/domain/state/checkpoint.ts';
import { applyPatch, diff } from '../../lib/domain/state/json-patch.ts';

// Every run has its own copy of a module.
let readState = (): object => ({});
const written = {};

/** Says what this run's checkpoints hold from now on. It must be plain JSON data. */
export function keepCheckpoints(state: () => object): void {
  readState = state;
}

export function interceptors(): WorkflowInterceptors {
  return {
    internals: [
      {
        // Only here has every routine of the workflow come to rest, so that no half of a change is written.
        concludeActivation({ commands }, next) {
          const patch = commands.some(({ respondToQuery }) => respondToQuery) ? [] : diff(written, readState());
          if (patch.length === 0) return next({ commands });
          applyPatch(written, patch);
          const checkpoint: Checkpoint = { version: STATE_VERSION, patch };
          const fields = { [CHECKPOINT_KEY]: defaultPayloadConverter.toPayload(checkpoint) };
          return next({ commands: [{ modifyWorkflowProperties: { upsertedMemo: { fields } } }, ...commands] });
        },
      },
    ],
  };
}
