// Taking a task out: before it has landed, or after.
import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { taskNode } from '../../../../lib/domain/ids.ts';
import { plural } from '../../../../lib/text/format.ts';
import type { TaskCard } from '../../api.ts';
import type { Dependents } from '../../node-page.ts';
import { useLive } from '../client.ts';
import { Problem } from '../components.tsx';
import { SELDOM_MS } from '../review/files.tsx';
import { Checkbox, Confirm } from '../review/modal.tsx';
import { useHeld } from '../review/steady.ts';

interface RemovalProps {
  epic: string;
  task: TaskCard;
  close: () => void;
}

function Named({ ids, children }: { ids?: string[]; children: string }): VNode | null {
  return ids?.length ? (
    <p class="notice yours prose">
      {children}: {ids.join(', ')}
    </p>
  ) : null;
}

export function Revert({ epic, task: { id }, close }: RemovalProps): VNode {
  const { data, failure } = useLive<Dependents>('dependents', { id: taskNode(epic, id) }, SELDOM_MS);
  return (
    <Confirm
      title={`Revert ${id}?`}
      verb="Revert"
      action={data && { type: 'task_revert', epic, task: id }}
      close={close}
    >
      <p>A new commit takes its change out, and the task is dropped. If the gates are red without it, nothing moves.</p>
      <Named ids={data?.landed}>Landed tasks that need it</Named>
      <Named ids={data?.blocked}>Open tasks that could not start without it</Named>
      <Problem failure={failure} />
    </Confirm>
  );
}

export function Drop({ epic, task: { id, feature }, close }: RemovalProps): VNode {
  const { data: live, failure } = useLive<Dependents>('dependents', { id: taskNode(epic, id) }, SELDOM_MS);
  const data = useHeld(live, true);
  const [cascade, setCascade] = useState(false);
  return (
    <Confirm
      title={`Drop ${id}?`}
      verb="Drop"
      action={data && { type: 'task_drop', epic, task: id, digest: data.digest, cascade }}
      close={close}
    >
      <p>{feature ? 'All its open tasks are dropped.' : 'Any work on it stops.'} The epic goes on without it.</p>
      <Named ids={data?.blocked}>Open tasks that could not start without it</Named>
      {!!data?.blocked.length && (
        <Checkbox checked={cascade} set={setCascade}>
          Drop {plural(data.blocked.length, 'task')} with it
        </Checkbox>
      )}
      <Problem failure={failure} />
    </Confirm>
  );
}
