// What a person can do to an open epic as a whole.
import type { VNode } from 'preact';
import { useRef, useState } from 'preact/hooks';
import { isClosed, isWaitingOrClosed } from '../../../../lib/domain/records.ts';
import { plural } from '../../../../lib/text/format.ts';
import type { EpicPage } from '../../api.ts';
import { aboutAction, useAction, useLive } from '../client.ts';
import { ActionButton, Pill } from '../components.tsx';
import { resumeButtons } from '../resume.tsx';
import { useDraft } from '../stored.ts';
import { Confirm, Modal, Refused } from './modal.tsx';
import { useOperation } from './operation.tsx';
import { useHeld } from './steady.ts';
import { AddTask } from './task-form.tsx';

const BASE_POLL_MS = 5000;

export function EpicActions({ epic }: { epic: EpicPage }): VNode | null {
  return isClosed(epic.state) ? null : <OpenEpicActions epic={epic} />;
}

function OpenEpicActions({ epic }: { epic: EpicPage }): VNode {
  const { id, state, next, base, branch, amendment, tasks } = epic;
  const { data: ahead = 0 } = useLive<number>('base-ahead', { id }, BASE_POLL_MS);
  const operation = useOperation(id);
  const [opened, setOpened] = useState<'add' | 'amend' | 'withdraw' | 'cancel'>();
  const menu = useRef<HTMLDetailsElement>(null);
  const close = (): void => setOpened(undefined);
  const fold = (): void => menu.current?.removeAttribute('open');
  const item = (name: typeof opened, label: string): VNode => (
    <button onClick={() => (menu.current?.querySelector('summary')?.focus(), fold(), setOpened(name))}>{label}</button>
  );
  const isPlanned = tasks.length > 0;
  return (
    <div class="epic-actions buttons inline">
      {operation && !operation.end ? (
        <Pill tone="running" words={`${operation.doing}…`} />
      ) : (
        isPlanned &&
        ahead > 0 && (
          <ActionButton
            label={`Take in ${plural(ahead, 'commit')} of ${base}`}
            about={`Sync: ${id}`}
            action={{ type: 'sync', epic: id }}
          />
        )
      )}
      {!isWaitingOrClosed(state) && <ActionButton label="Pause" action={{ type: 'pause', epic: id }} />}
      {state === 'paused' && resumeButtons(id, state, next)}
      <details
        class="menu"
        ref={menu}
        onFocusOut={({ relatedTarget }) => menu.current?.contains(relatedTarget as Node | null) || fold()}
        onKeyDown={(event) => event.key === 'Escape' && menu.current?.open && (event.stopPropagation(), fold())}
      >
        <summary class="button">Change</summary>
        <div class="panel" tabIndex={-1}>
          {isPlanned && item('add', 'Add a task…')}
          {amendment ? item('withdraw', 'Withdraw the amendment…') : isPlanned && item('amend', 'Amend the goal…')}
          {item('cancel', 'Cancel the epic…')}
        </div>
      </details>
      {opened === 'add' && (
        <Modal title={`Add a task to ${id}`} close={close}>
          <AddTask epic={id} close={close} />
        </Modal>
      )}
      {opened === 'amend' && <Amend epic={id} close={close} />}
      {opened === 'withdraw' && <Withdraw epic={epic} close={close} />}
      {opened === 'cancel' && (
        <Confirm title={`Cancel ${id}?`} verb="Cancel the epic" action={{ type: 'cancel', epic: id }} close={close}>
          <p>
            Its agents stop, and it cannot be resumed. What has landed stays on <code>{branch}</code>, and{' '}
            <code>{base}</code> does not move.
          </p>
        </Confirm>
      )}
    </div>
  );
}

function Withdraw({ epic, close }: { epic: EpicPage; close: () => void }): VNode {
  const { id, amendment, amendmentDigest: digest } = useHeld(epic, true);
  return (
    <Confirm
      title="Withdraw the amendment?"
      verb="Withdraw"
      action={{ type: 'amend_withdraw', epic: id, digest }}
      close={close}
    >
      <p class="prose inset">{amendment?.text}</p>
      <p>The epic goes on with the goal and the plan that it had.</p>
    </Confirm>
  );
}

function Amend({ epic, close }: { epic: string; close: () => void }): VNode {
  const [text, setText] = useDraft(`amend ${epic}`);
  const { act, busy } = useAction();
  const action = { type: 'amend', epic, text } as const;
  return (
    <Modal title={`Amend the goal of ${epic}`} close={close}>
      <p class="quiet">
        The architect works out which tasks and checks this touches. None changes until you approve that.
      </p>
      <label class="field" data-name="spec">
        What should be different?
        <textarea rows={6} value={text} readOnly={busy} onInput={(event) => setText(event.currentTarget.value)} />
      </label>
      <Refused about={aboutAction(action)} />
      <div class="buttons">
        <button
          class="button primary"
          disabled={busy || !text.trim()}
          onClick={() => void act(action).then((accepted) => accepted && (setText(''), close()))}
        >
          Amend
        </button>
        <button class="button" onClick={close}>
          Close
        </button>
      </div>
    </Modal>
  );
}
