// What a node has said and written, as it happens.
import type { VNode } from 'preact';
import { useLayoutEffect, useMemo, useRef } from 'preact/hooks';
import type { Log } from '../../../../lib/client/history/logs.ts';
import type { Patch } from '../../api.ts';
import { useLive } from '../client.ts';
import { Command, Problem } from '../components.tsx';

interface OutputProps {
  id: string;
  attempt?: number;
}

/** The diff of a running turn costs several runs of git. */
const DIFF_MS = 3000;
const FILE_START = /(?<=^|\n)diff --git /;

const commandFor = (verb: string, { id, attempt }: OutputProps): string =>
  `fleet ${verb} ${id.replace('/', ' ')}${attempt ? ` --attempt ${attempt}` : ''}`;

export function Logs(subject: OutputProps): VNode {
  const { data: logs, failure } = useLive<Log[]>('logs', subject);
  const self = useRef<HTMLDivElement>(null);
  const following = useRef(true);
  useLayoutEffect(() => void (following.current && self.current?.scrollTo({ top: self.current.scrollHeight })), [logs]);
  return (
    <div
      class="scrolls"
      role="log"
      tabIndex={0}
      ref={self}
      onScroll={({ currentTarget: { scrollTop, clientHeight, scrollHeight } }) =>
        (following.current = scrollTop + clientHeight > scrollHeight - 24)
      }
    >
      <Problem failure={failure} />
      {logs?.length === 0 && <p class="quiet">Nothing has been logged yet.</p>}
      {logs?.map(({ step, text }) => (
        <figure key={step} class="output panel">
          <figcaption>{step.split('/').at(-1)}</figcaption>
          <pre>{text.trimEnd() || <span class="quiet">no output</span>}</pre>
        </figure>
      ))}
      {logs?.some(({ text }) => text.startsWith('…')) && <Command text={commandFor('logs', subject)} />}
    </div>
  );
}

export function Diff(subject: OutputProps): VNode {
  const { data: patch, failure } = useLive<Patch>('diff', subject, DIFF_MS);
  const files = useMemo(() => patch?.text.split(FILE_START).filter(Boolean).map(fileOf), [patch]);
  return (
    <div class="scrolls" tabIndex={0}>
      <Problem failure={failure} />
      {patch?.text === '' && <p class="quiet">Nothing has changed.</p>}
      {files}
      {patch?.cut && (
        <>
          <p class="notice yours">This is only the start of the diff. For all of it:</p>
          <Command text={commandFor('diff', subject)} />
        </>
      )}
    </div>
  );
}

const KINDS: Record<string, string> = { '+': 'added', '-': 'removed', '@': 'hunk' };

function fileOf(text: string): VNode {
  const [names = '', ...lines] = text.replace(/\n$/, '').split('\n');
  const firstHunk = lines.findIndex((line) => line.startsWith('@@'));
  const shown = lines.filter(
    (line, index) => (firstHunk !== -1 && index >= firstHunk) || !/^(index|---|\+\+\+) /.test(line),
  );
  return (
    <figure class="output panel">
      <figcaption>{names.replace(/^a\/(.*) b\/\1$/, '$1')}</figcaption>
      <pre class="patch">
        {shown.map((line) => (
          <span class={KINDS[line.charAt(0)]}>{line}</span>
        ))}
      </pre>
    </figure>
  );
}
