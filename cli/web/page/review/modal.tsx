// A question or a form that needs the user's whole attention.
import type { ComponentChildren, VNode } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import type { Action } from '../../actions.ts';
import { aboutAction, send } from '../client.ts';
import { useOutcomes } from '../outcome-log.ts';

interface ModalProps {
  title: string;
  close: () => void;
  children: ComponentChildren;
}

export function Modal({ title, close, children }: ModalProps): VNode {
  const self = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => {
    const dialog = self.current;
    dialog?.showModal();
    return () => dialog?.close();
  }, []);
  // No key that is pressed here is a shortcut of the page behind.
  return (
    <dialog
      class="modal panel"
      aria-label={title}
      ref={self}
      onClose={close}
      onKeyDown={(key) => key.stopPropagation()}
    >
      <h2>{title}</h2>
      {children}
    </dialog>
  );
}

interface ConfirmProps extends ModalProps {
  verb: string;
  /** Undefined until what it would do is known. */
  action?: Action;
  /** It is the hoped-for end, and destroys nothing. */
  isWanted?: boolean;
}

/** Asks before something that cannot be undone. The way out has the focus. */
export function Confirm({ verb, action, isWanted, children, ...modal }: ConfirmProps): VNode {
  function confirm({ detail: clicks }: MouseEvent): void {
    if (!action || clicks > 1) return;
    void send(action, aboutAction(action, verb));
    modal.close();
  }
  return (
    <Modal {...modal}>
      {children}
      <div class="buttons">
        <button class="button" autofocus onClick={modal.close}>
          Go back
        </button>
        <button class={isWanted ? 'button primary' : 'button danger'} disabled={!action} onClick={confirm}>
          {verb}
        </button>
      </div>
    </Modal>
  );
}

/** Why a form was just refused, said beside it, since the list of outcomes may be out of sight. */
export function Refused({ about }: { about: string }): VNode | null {
  const [since] = useState(Date.now);
  const last = useOutcomes().find((outcome) => outcome.about === about && outcome.at >= since);
  return last?.detail && last.state !== 'done' ? (
    <p class="notice red prose" role="alert">
      {last.detail}
    </p>
  ) : null;
}

interface CheckboxProps {
  checked: boolean;
  set: (checked: boolean) => void;
  children: ComponentChildren;
}

export function Checkbox({ checked, set, children }: CheckboxProps): VNode {
  return (
    <label class="checkbox">
      <input type="checkbox" checked={checked} onChange={(event) => set(event.currentTarget.checked)} />
      <span>{children}</span>
    </label>
  );
}
