// The small pieces that the whole page is made of.
import type { ComponentChildren, VNode } from 'preact';
import { useRef, useState } from 'preact/hooks';
import { flagDetail, flagLine } from '../../../lib/client/text/flags.ts';
import { clockTime, ticking } from '../../../lib/client/text/units.ts';
import type { Flag } from '../../../lib/domain/attempt/flags.ts';
import type { EpicStateName, NodeStateName } from '../../../lib/domain/events.ts';
import type { Failure, Tone } from '../api.ts';
import type { PageAction } from '../requests.ts';
import { aboutAction, useAction } from './client.ts';
import { useNow } from './hooks.ts';
import { useSlidUnderPointer } from './stray-input.ts';
import { useDraft } from './stored.ts';

export type Colour = Tone | 'red';

export const STATES: Record<EpicStateName | NodeStateName, { tone: Colour; words: string }> = {
  framing: { tone: 'running', words: 'Framing' },
  awaiting_approval: { tone: 'yours', words: 'Awaiting approval' },
  planning: { tone: 'running', words: 'Planning' },
  running: { tone: 'running', words: 'Running' },
  paused: { tone: 'yours', words: 'Paused' },
  waiting_on_human: { tone: 'yours', words: 'Waiting for you' },
  awaiting_merge: { tone: 'done', words: 'Awaiting merge' },
  merged: { tone: 'done', words: 'Merged' },
  cancelled: { tone: 'dropped', words: 'Cancelled' },
  failed: { tone: 'red', words: 'Failed' },
  queued: { tone: 'ready', words: 'Queued' },
  idle: { tone: 'ready', words: 'Idle' },
  done: { tone: 'done', words: 'Done' },
};

export const TONES: Record<Tone, string> = {
  done: 'Done',
  running: 'Running',
  yours: 'Needs you',
  ready: 'Ready',
  blocked: 'Blocked',
  dropped: 'Dropped',
};

const ICONS: Record<Colour, string> = {
  done: 'M4.8 8.2l2.2 2.2 4.2-4.6',
  running: 'M8 4.6V8l2.3 1.5',
  yours: 'M8 4.5v4M8 11.3v.1',
  ready: 'M6.8 5.3L9.5 8l-2.7 2.7',
  blocked: 'M6.4 5.5v5M9.6 5.5v5',
  dropped: 'M5 8h6',
  red: 'M5.6 5.6l4.8 4.8M10.4 5.6l-4.8 4.8',
};

/** Each tone has a shape too, so that nothing depends on colour alone. */
export function Icon({ tone }: { tone: Colour }): VNode {
  return (
    <svg class={`icon ${tone}`} viewBox="0 0 16 16" aria-hidden="true">
      <circle cx="8" cy="8" r="7.5" />
      <path d={ICONS[tone]} />
    </svg>
  );
}

export function Pill({ tone, words }: { tone: Colour; words: string }): VNode {
  return (
    <span class={`pill ${tone}`}>
      <Icon tone={tone} />
      {words}
    </span>
  );
}

export const Since = ({ at }: { at: number }): VNode => <>{ticking(useNow() - at)}</>;

/** A moment, in the reader's time zone. */
export const When = ({ at }: { at: number }): VNode => (
  <time dateTime={new Date(at).toISOString()}>{clockTime(at)}</time>
);

export function Problem({ failure }: { failure?: Failure }): VNode | null {
  return failure ? (
    <p class="notice red" role="alert">
      {failure.error} {failure.hint}
    </p>
  ) : null;
}

interface ActionButtonProps {
  action: PageAction;
  label: string;
  primary?: boolean;
  /** Names it in the outcomes, where the label and the action's subject do not. */
  about?: string;
  onDone?: () => void;
}

/** It takes only a click that was meant for it: not the second of a double click, nor one just after it slid there. */
export function ActionButton(props: ActionButtonProps): VNode {
  const { action, label, primary, onDone, about = aboutAction(action, label) } = props;
  const { act, busy } = useAction();
  const self = useRef<HTMLButtonElement>(null);
  const slid = useSlidUnderPointer(self, `${about} ${'digest' in action ? action.digest : ''}`);
  return (
    <button
      ref={self}
      type="button"
      class={primary ? 'button primary' : 'button'}
      aria-disabled={busy || slid}
      onClick={({ detail: clicks }) =>
        void (busy || slid || clicks > 1 || act(action, about).then((done) => done && onDone?.()))
      }
    >
      {label}
    </button>
  );
}

interface ComposerProps {
  label: string;
  verb: string;
  actionFor: (text: string) => PageAction;
  about?: string;
  /** Without one, boxes that send the same action share their draft. */
  draftKey?: string;
}

const draftKeyOf = ({ draftKey, actionFor }: ComposerProps): string =>
  draftKey ?? JSON.stringify({ ...actionFor(''), digest: undefined });

/** A text box that sends. What was typed stays until it has been accepted. */
export function Composer(props: ComposerProps): VNode {
  const { label, verb, actionFor, about = aboutAction(actionFor(''), verb) } = props;
  const { act, busy } = useAction();
  const [text, setText] = useDraft(draftKeyOf(props));
  const ready = !busy && text.trim() !== '';
  function send(event: Event): void {
    event.preventDefault();
    if (ready) void act(actionFor(text), about).then((accepted) => accepted && setText(''));
  }
  return (
    <form class="composer buttons" onSubmit={send}>
      <textarea
        rows={1}
        aria-label={label}
        placeholder={label}
        value={text}
        readOnly={busy}
        onInput={(event) => setText(event.currentTarget.value)}
        onKeyDown={(event) => event.key === 'Enter' && !event.shiftKey && !event.isComposing && send(event)}
      />
      <button class="button primary" disabled={!ready}>
        {verb}
      </button>
    </form>
  );
}

interface DecisionProps extends ComposerProps {
  /** The button that says yes. */
  children: ComponentChildren;
  refuse: string;
}

/** A yes, or a no that opens a text box for the reason. */
export function Decision({ children, refuse, ...composer }: DecisionProps): VNode {
  const [draft] = useDraft(draftKeyOf(composer));
  const [refusing, setRefusing] = useState(draft !== '');
  return (
    <>
      <div class="buttons">
        {children}
        <button class="button" aria-expanded={refusing} onClick={() => setRefusing(!refusing)}>
          {refuse}
        </button>
      </div>
      {refusing && <Composer {...composer} />}
    </>
  );
}

export function CopyButton({ text, label = 'Copy' }: { text: string; label?: string }): VNode {
  const [copied, setCopied] = useState<string>();
  return (
    <button class="link" onClick={() => void navigator.clipboard.writeText(text).then(() => setCopied(text))}>
      {copied === text ? 'Copied' : label}
    </button>
  );
}

/** Something to run in a terminal. */
export function Command({ text }: { text: string }): VNode {
  return (
    <div class="command inset">
      <code>
        {/* A line may end after any hyphen, unless each word is a box. */}
        {text.split(/( )/).map((word) => (word === ' ' ? word : <span>{word}</span>))}
      </code>
      <CopyButton text={text} />
    </div>
  );
}

interface ChoiceProps<T> {
  label: string;
  options: readonly T[];
  chosen: T;
  choose: (option: T) => void;
}

export function Choice<T extends string>({ label, options, chosen, choose }: ChoiceProps<T>): VNode {
  return (
    <div class="choice" role="group" aria-label={label}>
      {options.map((option) => (
        <button key={option} aria-pressed={option === chosen} onClick={() => choose(option)}>
          {option}
        </button>
      ))}
    </div>
  );
}

export function Zoom({ of, by, fit }: { of: string; by: (factor: number) => void; fit: () => void }): VNode {
  return (
    <div class="choice" role="group" aria-label={`Zoom the ${of}`}>
      <button aria-label="Zoom out" onClick={() => by(1 / 1.6)}>
        −
      </button>
      <button onClick={fit}>Fit</button>
      <button aria-label="Zoom in" onClick={() => by(1.6)}>
        +
      </button>
    </div>
  );
}

export function WorkflowLink({ url }: { url: string | null }): VNode | null {
  return url ? (
    <a class="link outside" href={url} target="_blank" rel="noreferrer">
      Open in Temporal
    </a>
  ) : null;
}

/** Changes that have landed, and that a person accepts at the merge. Each opens to show its detail. */
export function Flags({ flags }: { flags: Flag[] }): VNode | null {
  return flags.length > 0 ? (
    <section class="flags prose" aria-label="Flags">
      {flags.map((flag) => (
        <details>
          <summary>
            <Icon tone="yours" /> {flagLine(flag)}
          </summary>
          <pre>{flagDetail(flag)}</pre>
        </details>
      ))}
    </section>
  ) : null;
}
