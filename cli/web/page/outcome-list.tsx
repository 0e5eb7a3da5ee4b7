// The one place that says what came of the user's actions.
import type { VNode } from 'preact';
import { useLayoutEffect, useState } from 'preact/hooks';
import { withLocalTimes } from '../../../lib/client/text/units.ts';
import { isSending, recover, send } from './client.ts';
import { type Colour, CopyButton, Icon, When } from './components.tsx';
import { type ActionOutcome, dismissOutcomes, useOutcomes } from './outcome-log.ts';

const VERDICTS: Record<ActionOutcome['state'] | 'sending', { tone: Colour; words: string }> = {
  sending: { tone: 'running', words: 'Under way' },
  done: { tone: 'done', words: 'Done' },
  deferred: { tone: 'yours', words: 'Queued until a resume' },
  refused: { tone: 'red', words: 'Refused' },
  unknown: { tone: 'yours', words: 'Outcome unknown' },
  unsent: { tone: 'yours', words: 'Not sent' },
};

export function OutcomeList(): VNode {
  const outcomes = useOutcomes();
  const done = outcomes.filter(({ state }) => state === 'done').map(({ id }) => id);
  const others = outcomes.length - done.length;
  return (
    <section class="outcomes" aria-label="Outcomes">
      {outcomes.length > 0 && (
        <header class="inline">
          <h2 class="label">Outcomes {others > 0 && <span class="count yours">{others} not done</span>}</h2>
          {done.length > 1 && (
            <button class="link" onClick={() => dismissOutcomes(done)}>
              Dismiss the {done.length} done
            </button>
          )}
        </header>
      )}
      <ol class="scrolls" aria-live="polite" ref={(list) => showNewest(list, outcomes[0]?.id)}>
        {outcomes.map((outcome) => (
          <OutcomeEntry key={outcome.id} {...outcome} />
        ))}
      </ol>
    </section>
  );
}

/** Scrolls to each new outcome, once. */
function showNewest(list: HTMLElement | null, id = ''): void {
  if (!list || list.dataset.newest === id) return;
  list.dataset.newest = id;
  list.scrollTop = 0;
}

function OutcomeEntry(outcome: ActionOutcome): VNode {
  const { id, at, about, state, detail, text, action } = outcome;
  const isMissed = state === 'unknown' && !isSending(id);
  const [isRecovering, setRecovering] = useState(false);
  useLayoutEffect(() => {
    setRecovering(isMissed);
    if (isMissed) void recover(outcome).finally(() => setRecovering(false));
  }, [isMissed]);
  const sending = isSending(id) || isRecovering;
  const { tone, words } = VERDICTS[sending ? 'sending' : state];
  return (
    <li class={`outcome ${tone}`} aria-label={`${words}: ${about}`}>
      <p class="inline">
        <Icon tone={tone} /> <strong>{words}</strong>
        <small class="quiet">
          <When at={at} />
        </small>
        <button class="link" disabled={sending} onClick={({ detail: clicks }) => clicks > 1 || dismissOutcomes([id])}>
          Dismiss
        </button>
      </p>
      <p class="prose">{about}</p>
      {!sending && (detail ?? action) && (
        <p class="prose quiet">
          {withLocalTimes(detail ?? 'The page was closed before the reply came. It may have taken effect.')}
        </p>
      )}
      {text && <q class={state === 'done' ? 'truncate quiet' : 'prose inset'}>{text}</q>}
      {!sending && state !== 'done' && (action ?? text) && (
        <p class="inline">
          {action && (
            <button class="button" onClick={() => void send(action, about, outcome)}>
              Send again
            </button>
          )}
          {text && <CopyButton text={text} label="Copy your text" />}
        </p>
      )}
    </li>
  );
}
