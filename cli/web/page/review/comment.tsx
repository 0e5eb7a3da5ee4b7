// A comment on a line of the epic's diff, which opens a task. Choosing another line takes the text along.
import type { VNode } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';
import type { CommentedLine } from '../../../../lib/client/line-comment.ts';
import { aboutAction, useAction } from '../client.ts';
import { useDraft } from '../stored.ts';
import type { Commenting, DiffRow } from './files.tsx';
import { Refused } from './modal.tsx';

const lineOf = (row?: DiffRow): number => row?.after ?? row?.before ?? 0;

export function useCommenting(epic: string, head: string): Commenting & { box: VNode | null } {
  const [place, setPlace] = useDraft<CommentedLine | null>(`commented line ${epic}`, null);
  const opener = useRef<Element | null>(null);
  function close(): void {
    setPlace(undefined);
    if (opener.current instanceof HTMLElement) opener.current.focus({ preventScroll: true });
  }
  return {
    begin(path, rows) {
      opener.current = document.activeElement;
      setPlace({ head, path, line: lineOf(rows.at(-1)), code: rows.map(({ text }) => text) });
    },
    isChosen: (path, row) =>
      place?.head === head &&
      place.path === path &&
      place.line === lineOf(row) &&
      row.text.charAt(0) === place.code.at(-1)?.charAt(0),
    box: place && <CommentBox epic={epic} place={place} close={close} />,
  };
}

function CommentBox({ epic, place, close }: { epic: string; place: CommentedLine; close: () => void }): VNode {
  const [text, setText] = useDraft(`comment ${epic}`);
  const { act, busy } = useAction();
  const box = useRef<HTMLTextAreaElement>(null);
  const { path, line, code } = place;
  useLayoutEffect(() => {
    box.current?.focus({ preventScroll: true });
    // The line's scroll margin keeps it clear of this box.
    document.querySelector('.diff-row.chosen')?.scrollIntoView({ block: 'nearest' });
  }, [path, line, code.at(-1)]);
  const action = { type: 'comment', epic, place, text } as const;
  const end = (): void => (setText(''), close());
  return (
    <div
      class="comment panel stack"
      role="group"
      aria-label="Comment"
      onKeyDown={({ key }) => key === 'Escape' && close()}
    >
      <code class="prose quiet">
        {path}:{line}
      </code>
      <code class="inset truncate">{code.at(-1)}</code>
      <textarea
        ref={box}
        aria-label="What should change here?"
        placeholder="What should change here? The first line becomes the task's title."
        value={text}
        readOnly={busy}
        onInput={(event) => setText(event.currentTarget.value)}
      />
      <Refused about={aboutAction(action)} />
      <div class="buttons">
        <button
          class="button primary"
          disabled={busy || !text.trim()}
          onClick={() => void act(action).then((accepted) => accepted && end())}
        >
          Open a fix-up task
        </button>
        <button class="button" disabled={busy} onClick={end}>
          Discard
        </button>
      </div>
    </div>
  );
}
