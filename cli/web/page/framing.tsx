// A framing or an amendment, with room to read it. Only here can it be approved.
import type { VNode } from 'preact';
import { useEffect, useRef } from 'preact/hooks';
import { remarkOn } from '../../../lib/client/text/evidence.ts';
import type { FramingRequest, Overview } from '../overview.ts';
import type { PageAction } from '../requests.ts';
import { ActionButton, Decision, Pill, STATES } from './components.tsx';
import { goTo } from './route.ts';
import { store, useStored } from './stored.ts';

/** These come first, and the other sections follow in their own order. */
const FIRST = ['Amendment', 'What it changes', 'Decisions', 'Checks'];

export const nounFor = ({ isAmendment }: FramingRequest): string => (isAmendment ? 'Amendment' : 'Framing');

/** Whether it has taken the place of one that the user has opened, and the way to say that they have opened this one. */
export function useReplaced({ series, digest }: FramingRequest): [boolean, () => void] {
  const key = `opened ${series}`;
  return [(useStored<string>(key) ?? digest) !== digest, () => store(key, digest)];
}

export function FramingView({ epic, overview }: { epic: string; overview: Overview }): VNode {
  const request = overview.inbox.find((item) => item.kind === 'framing' && item.epic === epic);
  if (request?.kind === 'framing') return <Proposal {...request} key={request.digest} />;
  const state = overview.epics.find(({ id }) => id === epic)?.state;
  return (
    <div class="empty">
      <h1>Nothing to approve in {epic}</h1>
      {state && (
        <p>
          <Pill {...STATES[state]} /> {state === 'framing' && 'The next framing appears here.'}
        </p>
      )}
      <button class="button" onClick={() => goTo({ epic })}>
        Open the epic
      </button>
    </div>
  );
}

function Proposal(request: FramingRequest): VNode {
  const { epic, digest, headline, sections } = request;
  const noun = nounFor(request);
  const [isReplaced, markOpened] = useReplaced(request);
  const self = useRef<HTMLElement>(null);
  useEffect(() => void (isReplaced ? self.current?.scrollIntoView() : markOpened()), []);
  const rank = (title: string): number => (FIRST.includes(title) ? FIRST.indexOf(title) : FIRST.length);
  const reject = (note: string): PageAction => ({ type: 'reject', epic, digest, note });
  const approve = { type: 'approve', epic, digest } as const;
  const showEpic = (): void => goTo({ epic });
  return (
    <article ref={self} class="reading proposal" aria-label={`${noun} of ${epic}`}>
      <header>
        <p class="quiet">
          {noun} of{' '}
          <button class="link" onClick={showEpic}>
            {epic}
          </button>
        </p>
        <h1>{headline}</h1>
      </header>
      {isReplaced && (
        <div class="notice yours inline" role="status">
          <p>
            <strong>This {noun.toLowerCase()} is new.</strong> It replaces the one that you read.
          </p>
          <button class="button" onClick={markOpened}>
            Read the new one
          </button>
        </div>
      )}
      {sections
        .toSorted((a, b) => rank(a.title) - rank(b.title))
        .map(({ title, text }) => (
          <section key={title}>
            <h2 class="label">{title}</h2>
            {title === 'Decisions' ? (
              <Decisions {...request} />
            ) : title === 'Checks' ? (
              <PlannedChecks {...request} />
            ) : (
              <p class="prose">{text}</p>
            )}
          </section>
        ))}
      {!isReplaced && (
        <footer>
          <Decision refuse="Ask for changes" label="What should change?" verb="Reject" actionFor={reject}>
            <ActionButton primary label="Approve" action={approve} onDone={showEpic} />
            <ActionButton
              label="Approve, and review the plan"
              action={{ ...approve, reviewPlan: true }}
              onDone={showEpic}
            />
          </Decision>
        </footer>
      )}
    </article>
  );
}

function Decisions({ decisions }: FramingRequest): VNode {
  return (
    <ol>
      {decisions.map(({ question, choice, alternatives }) => (
        <li class="panel prose">
          <p>{question}</p>
          <strong>{choice}</strong>
          {alternatives.length > 0 && <p class="quiet">Not: {alternatives.join('; ')}</p>}
        </li>
      ))}
    </ol>
  );
}

/** A person approves the commands, so they see all of them, also where agents will not. */
function PlannedChecks({ checks }: FramingRequest): VNode {
  return (
    <ol>
      {checks.map(({ id, hidden, run, files = {}, ...check }) => (
        <li key={id} class="panel prose">
          <p>
            <strong>{id}</strong> {hidden && <span class="count">hidden from agents</span>} {remarkOn(check)}
          </p>
          <pre class="inset">{run}</pre>
          {Object.entries(files).map(([path, text]) => (
            <>
              <p class="quiet">With {path}:</p>
              <pre class="inset">{text}</pre>
            </>
          ))}
        </li>
      ))}
    </ol>
  );
}
