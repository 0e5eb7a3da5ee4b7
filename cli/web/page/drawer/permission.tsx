// A change that waits for permission. The diff and both answers name the same change.
import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { taskNode } from '../../../../lib/domain/ids.ts';
import type { Action } from '../../actions.ts';
import type { TaskCard } from '../../api.ts';
import { ActionButton, Decision } from '../components.tsx';
import { Files, SELDOM_MS } from '../review/files.tsx';
import { usePinned } from '../review/steady.ts';

export function PermissionTab({ epic, task, digest }: { epic: string; task: TaskCard; digest: string }): VNode {
  const { isOutdated, renew } = usePinned(digest, digest);
  const [read, setRead] = useState<string>();
  const change = { epic, task: task.id, digest };
  const deny = (note: string): Action => ({ type: 'task_deny', ...change, note });
  if (isOutdated) {
    return (
      <div class="scrolls">
        <p class="notice yours" role="status">
          Its agent has replaced the change that you were reading.
        </p>
        <button class="button" onClick={renew}>
          Show the new change
        </button>
      </div>
    );
  }
  return (
    <>
      <div class="scrolls" tabIndex={0}>
        <Files
          source={['permission-diff', { id: taskNode(epic, task.id), digest }, SELDOM_MS]}
          onShown={() => setRead(digest)}
          empty="Nothing has changed."
          marked={{ paths: task.needsPermission, as: 'needs permission' }}
        />
      </div>
      {read === digest && (
        <div class="answer stack">
          <Decision refuse="Deny" label="What should it do instead?" verb="Send back" actionFor={deny}>
            <ActionButton primary label="Allow" action={{ type: 'task_allow', ...change }} />
          </Decision>
        </div>
      )}
    </>
  );
}
