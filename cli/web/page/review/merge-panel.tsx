// The two ways out of an epic. Each names the head and the flags that are on the screen.
import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { shortCommit } from '../../../../lib/domain/ids.ts';
import { isClosed } from '../../../../lib/domain/records.ts';
import { plural } from '../../../../lib/text/format.ts';
import type { EpicPage } from '../../api.ts';
import type { ReviewPage } from '../../review-page.ts';
import { ActionButton, Choice } from '../components.tsx';
import { Checkbox, Confirm } from './modal.tsx';
import { OperationStatus, useOperation } from './operation.tsx';

interface MergePanelProps {
  epic: EpicPage;
  review: ReviewPage;
  /** Why what would leave is not what is on the screen. */
  unread: string | false;
}

const WAYS = ['merge', 'pull request'] as const;

export function MergePanel(props: MergePanelProps): VNode {
  const { id, state, reason, pullRequest } = props.epic;
  const operation = useOperation(id);
  const isOurs = operation && (!operation.end || operation.kind === 'merge' || operation.kind === 'pr');
  return (
    <section class="facts stack" aria-label="Decision">
      <h2 class="label">Decision</h2>
      {isClosed(state) ? <p class="prose">{reason}</p> : <Ways {...props} isBusy={!!operation && !operation.end} />}
      {isOurs && <OperationStatus {...operation} />}
      {pullRequest && !isClosed(state) && (
        <>
          <p class="prose">
            Fleet follows{' '}
            <a class="link" href={pullRequest} target="_blank" rel="noreferrer">
              {pullRequest}
            </a>
          </p>
          <ActionButton label="Stop following" action={{ type: 'unfollow', epic: id }} />
        </>
      )}
    </section>
  );
}

function Ways({ epic, review, unread, isBusy }: MergePanelProps & { isBusy: boolean }): VNode {
  const { id, base, branch, pullRequest } = epic;
  const { reviewed, flags } = review;
  const [way, setWay] = useState<(typeof WAYS)[number]>(pullRequest ? 'pull request' : 'merge');
  const [acceptFlags, setAcceptFlags] = useState(false);
  const [squash, setSquash] = useState(false);
  const [draft, setDraft] = useState(false);
  const [follow, setFollow] = useState<boolean>();
  const [asking, setAsking] = useState<{ partial: boolean }>();

  const isUnfinished = epic.state !== 'awaiting_merge';
  // What the question says stays what its answer does, also if the epic finishes meanwhile.
  const partial = asking?.partial ?? isUnfinished;
  const isMerge = way === 'merge';
  const obstacle = [
    unread,
    partial && isMerge && review.base === reviewed.head && 'Nothing has landed yet.',
    partial && !isMerge && !draft && !(follow ?? pullRequest) && 'Until it is finished, choose a draft or to follow.',
    flags.length > 0 && !acceptFlags && 'A flag needs your acceptance.',
  ].find(Boolean);
  const leaving = { epic: id, reviewed, acceptFlags };
  const head = shortCommit(reviewed.head);
  const verb = isMerge
    ? partial
      ? 'Merge what has landed'
      : 'Merge'
    : pullRequest
      ? 'Update the pull request'
      : 'Open the pull request';
  return (
    <>
      <Choice label="How" options={WAYS} chosen={way} choose={setWay} />
      {isUnfinished && <p class="quiet">The epic is not finished.</p>}
      {isMerge ? (
        <Checkbox checked={squash} set={setSquash}>
          Squash it into one commit
        </Checkbox>
      ) : (
        <>
          <Checkbox checked={draft} set={setDraft}>
            As a draft
          </Checkbox>
          {!pullRequest && (
            <Checkbox checked={!!follow} set={(checked) => setFollow(checked || undefined)}>
              Follow it: answer comments, failed jobs and pushes
            </Checkbox>
          )}
        </>
      )}
      {flags.length > 0 && (
        <Checkbox checked={acceptFlags} set={setAcceptFlags}>
          I accept {flags.length > 1 ? `these ${flags.length} flags` : 'this flag'}
        </Checkbox>
      )}
      <button class="button primary wide" disabled={!!obstacle || isBusy} onClick={() => setAsking({ partial })}>
        {verb}…
      </button>
      {obstacle && !isBusy && <small class="quiet">{obstacle}</small>}
      {asking && (
        <Confirm
          title={isMerge ? `Merge ${head} into ${base}?` : `Push ${head} to ${branch}?`}
          verb={verb}
          isWanted
          action={
            isMerge
              ? { type: 'merge', ...leaving, squash, partial }
              : { type: 'pr', ...leaving, draft: draft || undefined, follow }
          }
          close={() => setAsking(undefined)}
        >
          <p>
            That is {plural(review.landed.length, 'task')}
            {flags.length > 0 && `, with ${plural(flags.length, 'flag')} that you accept`}.{' '}
            {isMerge
              ? `The gates run on the merged tree, and then ${base} gets ${squash ? 'one plain commit' : 'a merge commit'} in your name. ${partial ? 'The epic goes on with the rest.' : 'The epic then ends.'}`
              : `It goes to the forge with your login${draft ? ', as a draft' : ''}.${(follow ?? pullRequest) ? ' Fleet pushes later work too, but no new flag without you.' : ''}`}
          </p>
        </Confirm>
      )}
    </>
  );
}
