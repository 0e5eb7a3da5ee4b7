// What a node has said, as it happens.
import type { VNode } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import type { LogEnds } from '../../node-page.ts';
import { useLive } from '../client.ts';
import { Command, Problem } from '../components.tsx';
import { useHeld, useSelecting } from '../review/steady.ts';

/** It follows the end, and stands still while the user has scrolled back or selected text. */
export function Logs({ id, attempt }: { id: string; attempt?: number }): VNode {
  const { data, failure } = useLive<LogEnds>('logs', { id, attempt });
  const self = useRef<HTMLDivElement>(null);
  const [isAtEnd, setAtEnd] = useState(true);
  const shown = useHeld(data, useSelecting(self) || !isAtEnd);
  const toEnd = (): void => self.current?.scrollTo({ top: self.current.scrollHeight });
  useLayoutEffect(toEnd, [shown]);
  return (
    <div
      class="scrolls"
      role="log"
      aria-label="Log"
      tabIndex={0}
      ref={self}
      onScroll={({ currentTarget: { scrollTop, clientHeight, scrollHeight } }) =>
        setAtEnd(scrollTop + clientHeight > scrollHeight - 24)
      }
    >
      <Problem failure={failure} />
      {shown?.isCut && (
        <>
          <p class="quiet">This is the end of a longer log. For all of it:</p>
          <Command text={`fleet logs ${id.replace('/', ' ')}${attempt ? ` --attempt ${attempt}` : ''}`} />
        </>
      )}
      {shown?.logs.length === 0 && <p class="quiet">Nothing has been logged yet.</p>}
      {shown?.logs.map(({ step, text }) => (
        <figure class="output panel">
          <figcaption>{step.split('/').at(-1)}</figcaption>
          <pre>{text.trimEnd() || <span class="quiet">no output</span>}</pre>
        </figure>
      ))}
      <div class="newer">
        {shown !== data && (
          <button class="button" onClick={() => (getSelection()?.removeAllRanges(), setAtEnd(true))}>
            Show newer output
          </button>
        )}
      </div>
    </div>
  );
}

/** Why something failed or stopped. Its first line says what, and the error of a program is at the end of the rest. */
export function Reason({ text }: { text: string }): VNode {
  const [first, ...output] = text.trimEnd().split('\n');
  return (
    <>
      <p class="prose">{first}</p>
      {output.length > 0 && (
        <div class="from-end inset" role="group" aria-label="Output" tabIndex={0}>
          <pre>{output.join('\n')}</pre>
        </div>
      )}
    </>
  );
}
