// A diff by file. What is large is loaded and drawn when the user asks, and says so.
import type { VNode } from 'preact';
import { useLayoutEffect, useMemo, useRef, useState } from 'preact/hooks';
import { plural } from '../../../../lib/text/format.ts';
import type { ChangedFile } from '../../patch.ts';
import { useLive } from '../client.ts';
import { Problem } from '../components.tsx';
import { useHeld, useSelecting } from './steady.ts';

export interface DiffRow {
  /** With its sign. */
  text: string;
  before?: number;
  after?: number;
}

export interface Commenting {
  /** @param rows The row, after a few that lead up to it. */
  begin: (path: string, rows: DiffRow[]) => void;
  isChosen: (path: string, row: DiffRow) => boolean;
}

interface FilesProps {
  /** The reader, its query, and how often to ask it. */
  source: Required<Parameters<typeof useLive>>;
  /** What to say of an empty diff. */
  empty: string;
  /** Each new object scrolls to its file. */
  goTo?: { path: string };
  /** These come first. */
  marked?: { paths: string[]; as: string };
  commenting?: Commenting;
  /** Called once the diff is there to be read. */
  onShown?: () => void;
}

/** For a diff between two commits, which cannot change. */
export const SELDOM_MS = 600_000;

const FILES_AT_ONCE = 200;
const ROWS_AT_ONCE = 1000;
const OPEN_LINES = 1500;
/** A decision is about the marked files, so this many of them open however large they are. */
const OPEN_MARKED = 5;
const LINE_CHARS = 2000;
const QUOTED_ROWS = 4;

export function Files({ source, empty, goTo, marked, commenting, onShown }: FilesProps): VNode {
  const self = useRef<HTMLDivElement>(null);
  const { data, failure } = useLive<ChangedFile[]>(...source);
  const files = useHeld(data, useSelecting(self));
  const [limit, setLimit] = useState(FILES_AT_ONCE);
  const [query, setQuery] = useState('');
  useLayoutEffect(() => setQuery(''), [goTo]);
  useLayoutEffect(() => files && onShown?.(), [!files]);
  if (!files) return failure ? <Problem failure={failure} /> : <p class="quiet">Reading the diff…</p>;
  if (files.length === 0) return <p class="quiet">{empty}</p>;

  const paths = new Set(marked?.paths);
  const isMarked = ({ path, renamedFrom = path }: ChangedFile): boolean => paths.has(path) || paths.has(renamedFrom);
  const target = goTo && files.find(({ path, renamedFrom }) => [path, renamedFrom].includes(goTo.path));
  const matching = [...files.entries()]
    .filter(([, { path }]) => path.toLowerCase().includes(query.trim().toLowerCase()))
    .sort(([, a], [, b]) => Number(isMarked(b)) - Number(isMarked(a)));
  const listed = matching.filter(([, file], place) => place < limit || file === target);
  const total = (key: 'added' | 'removed'): number => files.reduce((sum, file) => sum + file[key], 0);
  let room = OPEN_LINES;
  return (
    <div class="files stack" ref={self}>
      <div class="files-total inline">
        <strong>{plural(files.length, 'file')}</strong>
        <Counts added={total('added')} removed={total('removed')} />
        {files.length > 1 && (
          <input
            type="search"
            aria-label="Find a file"
            placeholder="Find a file"
            value={query}
            onInput={(event) => setQuery(event.currentTarget.value)}
          />
        )}
      </div>
      <Problem failure={failure} />
      {goTo && !target && (
        <p class="notice yours" role="status">
          {goTo.path} is not in this diff: in the end it is as on the base.
        </p>
      )}
      {matching.length === 0 && <p class="quiet">No file has that in its path.</p>}
      {listed.map(([index, file], place) => (
        <FileDiff
          key={`${file.path} ${file.remarks.includes('deleted')}`}
          {...{ file, index, source, commenting }}
          mark={isMarked(file) ? marked?.as : undefined}
          opens={(!!file.hunks && (room -= file.added + file.removed) >= 0) || (isMarked(file) && place < OPEN_MARKED)}
          goTo={file === target ? goTo : undefined}
        />
      ))}
      {listed.length < matching.length && (
        <button class="button wide" onClick={() => setLimit(limit + FILES_AT_ONCE)}>
          Show more: {plural(matching.length - listed.length, 'file')} to go
        </button>
      )}
    </div>
  );
}

function Counts({ added, removed }: Pick<ChangedFile, 'added' | 'removed'>): VNode {
  return (
    <span class="counts">
      <span class="done">+{added}</span> <span class="red">−{removed}</span>
    </span>
  );
}

interface FileProps extends Pick<FilesProps, 'source' | 'goTo' | 'commenting'> {
  file: ChangedFile;
  index: number;
  mark?: string;
  opens: boolean;
}

function FileDiff(props: FileProps): VNode {
  const { file, mark, opens, goTo, commenting } = props;
  const [isOpen, setOpen] = useState(opens);
  const summary = useRef<HTMLElement>(null);
  useLayoutEffect(() => {
    if (!goTo) return;
    setOpen(true);
    summary.current?.focus({ preventScroll: true });
    const frame = requestAnimationFrame(() => summary.current?.parentElement?.scrollIntoView());
    return () => cancelAnimationFrame(frame);
  }, [goTo]);
  const remarks = [...file.remarks, ...((file.hunks ?? isOpen) ? [] : ['open it to load it'])];
  return (
    <details
      class="file panel"
      aria-label={file.path}
      open={isOpen}
      onToggle={(event) => setOpen(event.currentTarget.open)}
    >
      <summary ref={summary}>
        <code>
          {file.renamedFrom && <span class="quiet">{file.renamedFrom} → </span>}
          {file.path}
        </code>
        {mark && <span class="count yours">{mark}</span>}
        <small class="quiet">{remarks.join(', ')}</small>
        {file.added + file.removed > 0 && <Counts {...file} />}
      </summary>
      {isOpen && (file.hunks ? <Rows file={file} commenting={commenting} /> : <LargeFile {...props} />)}
    </details>
  );
}

function LargeFile({ source: [reader, query], file, index, commenting }: FileProps): VNode {
  // With the counts in the query, it is read again when an agent has changed it.
  const asked = { ...query, file: index, counts: `${file.added} ${file.removed}` };
  const { data, failure } = useLive<ChangedFile[]>(reader, asked, SELDOM_MS);
  const loaded = useRef<ChangedFile | undefined>(undefined);
  loaded.current = data?.find(({ path }) => path === file.path) ?? loaded.current;
  if (loaded.current) return <Rows file={loaded.current} commenting={commenting} />;
  return failure ? <Problem failure={failure} /> : <p class="quiet">Loading…</p>;
}

function rowsOf({ hunks }: ChangedFile): DiffRow[] {
  return (hunks ?? []).flatMap(({ oldStart, newStart, lines }) => {
    let [before, after] = [oldStart, newStart];
    const rows = lines.map((text) => ({
      text,
      before: /^[ -]/.test(text) ? before++ : undefined,
      after: /^[ +]/.test(text) ? after++ : undefined,
    }));
    return newStart > 1 || oldStart > 1 ? [{ text: '⋯' }, ...rows] : rows;
  });
}

const KINDS: Record<string, string> = { '+': 'added', '-': 'removed', ' ': '' };

function Rows({ file, commenting }: Pick<FileProps, 'file' | 'commenting'>): VNode {
  const rows = useMemo(() => rowsOf(file), [file]);
  const [limit, setLimit] = useState(ROWS_AT_ONCE);
  const { path, remarks } = file;
  if (rows.length === 0)
    return (
      <p class="quiet">{remarks.includes('binary') ? 'A binary file has no lines to show.' : 'No line has changed.'}</p>
    );
  const quote = (end: number): DiffRow[] =>
    rows.slice(Math.max(0, end - QUOTED_ROWS), end).map((row) => ({ ...row, text: row.text.slice(0, LINE_CHARS) }));
  return (
    <div class="diff-rows">
      {rows.slice(0, limit).map((row, index) => {
        const { text, before, after } = row;
        const numbers = [<span data-line={before} />, <span data-line={after} />];
        return (
          <div class={`diff-row ${KINDS[text.charAt(0)] ?? 'gap'} ${commenting?.isChosen(path, row) ? 'chosen' : ''}`}>
            {commenting && (after ?? before) ? (
              <button
                class="numbers"
                aria-label={`Comment on ${after ? 'line' : 'removed line'} ${after ?? before}`}
                onClick={() => commenting.begin(path, quote(index + 1))}
              >
                {numbers}
              </button>
            ) : (
              <span class="numbers">{numbers}</span>
            )}
            {text.length > LINE_CHARS ? <LongLine text={text} /> : <code>{text}</code>}
          </div>
        );
      })}
      {rows.length > limit && (
        <button class="button wide" onClick={() => setLimit(limit + ROWS_AT_ONCE)}>
          Show more: {plural(rows.length - limit, 'line')} to go
        </button>
      )}
    </div>
  );
}

function LongLine({ text }: { text: string }): VNode {
  const [limit, setLimit] = useState(LINE_CHARS);
  return (
    <code>
      {text.slice(0, limit)}{' '}
      {text.length > limit && (
        <button class="link" onClick={() => setLimit(limit * 10)}>
          Show more: {plural(text.length - limit, 'character')} to go
        </button>
      )}
    </code>
  );
}
