// An open ask, and the ways to answer it.
import type { VNode } from 'preact';
import { useEffect } from 'preact/hooks';
import { ticking } from '../../../lib/client/text/units.ts';
import type { Ask } from '../../../lib/domain/messages.ts';
import { oneLine } from '../../../lib/text/format.ts';
import { readOnce } from './client.ts';
import { ActionButton, Composer, When } from './components.tsx';
import { useNow } from './hooks.ts';
import { readOutcomes, recordOutcome } from './outcome-log.ts';
import { draftsUnder, saveDraft } from './stored.ts';

const ANSWER = 'answer ';

const aboutAnswer = ({ node, question }: Ask): string => `Answer to ${node}: ${oneLine(question, 100)}`;

export function Question({ ask }: { ask: Ask }): VNode {
  const { node, token, question, default: fallback, deadlineAt } = ask;
  const about = aboutAnswer(ask);
  return (
    <>
      <p class="prose question" tabIndex={0}>
        {question}
      </p>
      {deadlineAt && fallback !== null ? (
        <Deadline from={Date.parse(ask.at)} to={Date.parse(deadlineAt)} fallback={fallback} />
      ) : (
        <p class="quiet">It has no default, and waits for you.</p>
      )}
      <Composer
        label="Your answer"
        verb="Answer"
        about={about}
        draftKey={`${ANSWER}${token} ${node}`}
        actionFor={(text) => ({ type: 'inject', node, token, text })}
      />
      {fallback?.trim() && (
        <ActionButton
          label="Take the default now"
          about={about}
          action={{ type: 'inject', node, token, text: fallback }}
        />
      )}
    </>
  );
}

function Deadline({ from, to, fallback }: { from: number; to: number; fallback: string }): VNode {
  const left = to - useNow();
  return (
    <div class="deadline">
      <p class="prose quiet">
        In <strong>{ticking(left)}</strong> (<When at={to} />) it takes the default: <q>{fallback}</q>
      </p>
      <div class="progress yours">
        <span style={{ flexGrow: Math.max(0, left) / (to - from) }} />
      </div>
    </div>
  );
}

/** An answer whose question closed under it has no box any more, so it moves to the outcomes. */
export function useUnsentAnswers(openTokens: string[] | undefined): void {
  useEffect(() => {
    for (const [key, text] of openTokens ? draftsUnder(ANSWER) : []) {
      if (!openTokens?.includes(key.split(' ')[1] ?? '')) void reportUnsent(key, text);
    }
  }, [openTokens?.join()]);
}

async function reportUnsent(key: string, text: string): Promise<void> {
  const [, token, node] = key.split(' ');
  const wasSent = (about: string): boolean => readOutcomes().some((each) => each.about === about && each.text === text);
  const ask = (await readOnce<Ask[]>('asks', { node }))?.find((each) => each.token === token);
  if (!ask || ask.state === 'open') return;
  const about = aboutAnswer(ask);
  const detail = {
    defaulted: `The deadline passed, and it took the default: ${ask.default}`,
    answered: 'The question got another answer first.',
    withdrawn: 'The question was withdrawn.',
  }[ask.state];
  if (!wasSent(about)) recordOutcome({ id: key, at: Date.now(), about, state: 'unsent', detail, text });
  saveDraft(key, undefined);
}
