// A task's spec, attempts, log and diff. The tab and the attempt are in the address.
import type { VNode } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import { shortCommit, taskNode } from '../../../../lib/domain/ids.ts';
import { isClosed } from '../../../../lib/domain/records.ts';
import type { EpicPage, TaskCard } from '../../api.ts';
import type { NodePage } from '../../node-page.ts';
import { Choice } from '../components.tsx';
import { Files, SELDOM_MS } from '../review/files.tsx';
import { EditTask, useEditDraft } from '../review/task-form.tsx';
import { currentRoute, go } from '../route.ts';
import { Attempts } from './attempts.tsx';
import { Logs } from './output.tsx';
import { PermissionTab } from './permission.tsx';
import { Drop, Revert } from './removal.tsx';

interface TabsProps {
  epic: EpicPage;
  task: TaskCard;
  page: NodePage;
}

/** The diff of a running turn costs several runs of git. */
const DIFF_MS = 3000;

export function Tabs({ epic, task, page }: TabsProps): VNode {
  const id = taskNode(epic.id, task.id);
  const { attempts, permissionDigest: digest, commit } = task;
  const route = currentRoute();
  const [draft] = useEditDraft(id);
  const [first, setFirst] = useState(
    draft ? 'spec' : digest ? 'permission' : task.state === 'in_progress' ? 'log' : 'spec',
  );
  if (first === 'permission' && !digest) setFirst('log');
  const tabs = [...(digest ? ['permission'] : []), 'spec', 'attempts', 'log', 'diff'];
  const numbers = Array.from({ length: attempts }, (_, index) => index + 1);
  const chosen = numbers.find((number) => String(number) === route.attempt);
  const tab = route.tab === 'edit' ? 'spec' : (tabs.find((name) => name === (route.tab ?? first)) ?? 'log');
  const nav = useRef<HTMLElement>(null);
  // In a small window, what a chosen tab shows may lie below the drawer's edge.
  useLayoutEffect(
    () => void (route.tab && nav.current?.nextElementSibling?.scrollIntoView({ block: 'nearest' })),
    [route.tab],
  );
  // The log and the diff get the same number, so that neither falls back on an earlier attempt.
  const attempt = chosen ?? numbers.at(-1);
  const landed = chosen === undefined && commit;
  return (
    <>
      <nav aria-label="Task" ref={nav}>
        <Choice label="Show" options={tabs} chosen={tab} choose={(name) => go({ tab: name })} />
        {attempts > 1 && (tab === 'log' || tab === 'diff') && (
          <select
            aria-label="Attempt"
            value={chosen ?? ''}
            onChange={(event) => go({ attempt: event.currentTarget.value })}
          >
            <option value="">Latest ({attempts})</option>
            {numbers.map((number) => (
              <option value={number}>Attempt {number}</option>
            ))}
          </select>
        )}
      </nav>
      {tab === 'permission' && digest && <PermissionTab epic={epic.id} task={task} digest={digest} />}
      {tab === 'spec' && <Spec epic={epic} task={task} page={page} />}
      {tab === 'attempts' && <Attempts runs={page.runs} chosen={chosen} isWaiting={task.lane === 'waiting'} />}
      {tab === 'log' && <Logs key={attempt} id={id} attempt={attempt} />}
      {tab === 'diff' && (
        <div class="scrolls" tabIndex={0} key={`${attempt} ${landed}`}>
          {landed && (
            <p class="quiet">
              What landed as <code>{shortCommit(landed)}</code>
              {page.runs.at(-1)?.outcome === 'landed' ? `, from attempt ${attempt}.` : ". It is a person's commit."}
            </p>
          )}
          <Files
            source={landed ? ['diff', { id }, SELDOM_MS] : ['diff', { id, attempt }, DIFF_MS]}
            empty={attempt ? `Attempt ${attempt} has changed nothing.` : 'Nothing has changed.'}
          />
        </div>
      )}
    </>
  );
}

function Spec({ epic, task, page: { spec, scope } }: TabsProps): VNode {
  const [draft] = useEditDraft(taskNode(epic.id, task.id));
  const [opened, setOpened] = useState<'drop' | 'revert'>();
  const close = (): void => setOpened(undefined);
  const opener = (name: typeof opened, label: string): VNode => (
    <button class="button" onClick={() => setOpened(name)}>
      {label}
    </button>
  );
  const isOpen = task.state !== 'done';
  return (
    <div class="scrolls" tabIndex={0}>
      {draft || currentRoute().tab === 'edit' ? (
        <EditTask epic={epic.id} task={task.id} close={() => go({ tab: 'spec' })} />
      ) : (
        <>
          {!isClosed(epic.state) && (isOpen || task.commit) && (
            <div class="buttons">
              {isOpen && (
                <button class="button" onClick={() => go({ tab: 'edit' })}>
                  Edit
                </button>
              )}
              {isOpen && task.state !== 'dropped' && opener('drop', 'Drop…')}
              {task.commit && opener('revert', 'Revert…')}
            </div>
          )}
          <p class="prose">{spec ?? 'It has no spec.'}</p>
          {scope.length > 0 && (
            <p class="quiet prose">
              Scope: <code>{scope.join(', ')}</code>
            </p>
          )}
        </>
      )}
      {opened === 'drop' && <Drop epic={epic.id} task={task} close={close} />}
      {opened === 'revert' && <Revert epic={epic.id} task={task} close={close} />}
    </div>
  );
}
