// The whole change of an epic, beside what speaks for and against it, and the decision.
import type { ComponentChildren, VNode } from 'preact';
import { useState } from 'preact/hooks';
import { remarkOn } from '../../../../lib/client/text/evidence.ts';
import { flagDetail, flagLine } from '../../../../lib/client/text/flags.ts';
import type { Flag } from '../../../../lib/domain/attempt/flags.ts';
import { shortCommit } from '../../../../lib/domain/ids.ts';
import { isClosed } from '../../../../lib/domain/records.ts';
import { plural } from '../../../../lib/text/format.ts';
import type { EpicPage } from '../../api.ts';
import type { ReviewPage } from '../../review-page.ts';
import { openTask } from '../card.tsx';
import { useLive } from '../client.ts';
import { type Colour, Icon, Pill, Problem } from '../components.tsx';
import { useCommenting } from './comment.tsx';
import { Files, SELDOM_MS } from './files.tsx';
import { MergePanel } from './merge-panel.tsx';
import { usePinned } from './steady.ts';

const RESULTS: Record<string, Colour> = { green: 'done', red: 'red', 'not run': 'blocked' };

export function Review({ epic }: { epic: EpicPage }): VNode {
  const { data, failure } = useLive<ReviewPage>('review', { id: epic.id });
  return data ? <PinnedReview epic={epic} live={data} /> : <Problem failure={failure} />;
}

function PinnedReview({ epic, live }: { epic: EpicPage; live: ReviewPage }): VNode {
  const version = ({ base, reviewed }: ReviewPage): string => JSON.stringify([base, reviewed]);
  const { shown, isOutdated, renew } = usePinned(live, version(live));
  const { base, reviewed, flags } = shown;
  const [goTo, setGoTo] = useState<{ path: string }>();
  const [read, setRead] = useState<string>();
  const commenting = useCommenting(epic.id, reviewed.head);
  const isOpen = !isClosed(epic.state);
  return (
    <section class="review" aria-label="Review">
      {isOutdated && (
        <div class="outdated notice yours inline" role="status">
          <p>
            {live.reviewed.head === reviewed.head
              ? 'The flags or the base have changed since you opened this.'
              : `You are reading ${shortCommit(reviewed.head)}, and the branch has moved on to ${shortCommit(live.reviewed.head)}.`}
          </p>
          <button class="button" onClick={() => (setGoTo(undefined), renew())}>
            Show the latest
          </button>
        </div>
      )}
      <div class="review-columns">
        <div class="review-facts stack">
          {flags.length > 0 && (
            <Facts title={plural(flags.length, 'flag')}>
              {flags.map((flag) => (
                <FlagEntry epic={epic.id} flag={flag} show={(path) => setGoTo({ path })} />
              ))}
            </Facts>
          )}
          <Evidence epic={epic} review={shown} />
          <MergePanel
            key={version(shown)}
            epic={epic}
            review={shown}
            unread={
              isOutdated ? 'Show the latest first.' : read !== version(shown) && 'The diff is not on the screen yet.'
            }
          />
        </div>
        <div class="review-diff stack">
          <p class="quiet">
            From <code>{shortCommit(base)}</code> of {epic.base} to <code>{shortCommit(reviewed.head)}</code>.
            {isOpen && base !== reviewed.head && " Choose a line's number to ask for a fix."}
          </p>
          <Files
            key={version(shown)}
            onShown={() => setRead(version(shown))}
            source={['epic-diff', { id: epic.id, from: base, to: reviewed.head }, SELDOM_MS]}
            empty="Nothing has landed that the base lacks."
            marked={{ paths: flags.flatMap(({ paths }) => paths), as: 'flagged' }}
            commenting={isOpen ? commenting : undefined}
            goTo={goTo}
          />
          {commenting.box}
        </div>
      </div>
    </section>
  );
}

function Facts({ title, children }: { title: string; children: ComponentChildren }): VNode {
  return (
    <section class="facts stack" aria-label={title}>
      <h2 class="label">{title}</h2>
      {children}
    </section>
  );
}

function TaskLink({ epic, task }: { epic: string; task: string }): VNode {
  return (
    <button class="link" onClick={() => openTask(epic, task)}>
      {task}
    </button>
  );
}

function FlagEntry({ epic, flag, show }: { epic: string; flag: Flag; show: (path: string) => void }): VNode {
  const detail = flagDetail(flag);
  return (
    <div class="fact">
      <Icon tone="yours" />
      <div class="prose">
        <p>{flagLine({ ...flag, paths: [] })}</p>
        {flag.paths.map((path) => (
          <button class="link path" onClick={() => show(path)}>
            <code>{path}</code>
          </button>
        ))}
        {flag.paths.length === 0 && flag.task && <TaskLink epic={epic} task={flag.task} />}
        {detail && (
          <details open={flag.paths.length === 0}>
            <summary class="quiet">Detail</summary>
            <pre class="inset">{detail}</pre>
          </details>
        )}
      </div>
    </div>
  );
}

function Evidence({ epic: { id, votes }, review }: { epic: EpicPage; review: ReviewPage }): VNode {
  const { evidence, verified, signedOffBy, caveats, landed, unchanged } = review;
  const facts = (tone: Colour, lines: (string | false | undefined)[]): VNode[] =>
    lines.filter(Boolean).map((line) => (
      <div class="fact">
        <Icon tone={tone} />
        <p class="prose">{line}</p>
      </div>
    ));
  return (
    <Facts title="Evidence">
      {evidence.map((row) => (
        <div class="fact" key={row.name}>
          <Pill tone={RESULTS[row.result] ?? 'blocked'} words={row.result} />
          <p class="prose">
            {row.name} <span class="quiet">{remarkOn(row)}</span>
          </p>
        </div>
      ))}
      {facts('done', [verified, signedOffBy.length > 0 && `Signed off by ${signedOffBy.join(', ')}.`])}
      {facts(
        'red',
        votes.map(({ reviewer, approve, reason }) => !approve && `${reviewer} says no: ${reason}`),
      )}
      {facts(
        'dropped',
        unchanged.map(({ task, why }) => `${task} had nothing to do: ${why}`),
      )}
      {facts('yours', caveats)}
      {landed.length > 0 && (
        <details>
          <summary>{plural(landed.length, 'task')} landed</summary>
          {landed.map(({ task, title }) => (
            <p class="prose" key={task}>
              <TaskLink epic={id} task={task} /> {title !== task && title}
            </p>
          ))}
        </details>
      )}
    </Facts>
  );
}
