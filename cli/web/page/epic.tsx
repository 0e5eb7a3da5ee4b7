import type { VNode } from 'preact';
import { useMemo, useRef, useState } from 'preact/hooks';
import { clockTime } from '../../../lib/client/text/units.ts';
import { parseTaskNode, taskNode } from '../../../lib/domain/ids.ts';
import type { EpicPage } from '../api.ts';
import { Board } from './board.tsx';
import { useLive } from './client.ts';
import { Choice, Problem } from './components.tsx';
import { Drawer } from './drawer/drawer.tsx';
import { Graph } from './graph/graph.tsx';
import { Heading } from './heading.tsx';
import { useShortcut } from './hooks.ts';
import { go, type Route, toTask } from './route.ts';
import { Timeline } from './timeline/timeline.tsx';

export function Epic({ id, route }: { id: string; route: Route }): VNode {
  const { data: epic, failure } = useLive<EpicPage>('epic', { id });
  if (!epic) return <Problem failure={failure} />;
  const named = parseTaskNode(route.node ?? '');
  const task = epic.tasks.find((each) => named?.epic === id && each.id === named.task);
  return (
    <>
      <Heading epic={epic} />
      <Tasks epic={epic} view={route.view === 'board' ? 'board' : 'graph'} selected={task?.id} />
      <History epic={epic} selected={task?.id} />
      {task && <Drawer key={task.id} id={taskNode(id, task.id)} of={{ epic, task }} />}
    </>
  );
}

function Tasks({ epic, view, selected }: { epic: EpicPage; view: string; selected?: string }): VNode {
  const [query, setQuery] = useState('');
  const search = useRef<HTMLInputElement>(null);
  useShortcut('/', () => search.current?.focus());
  useShortcut('g', () => go({ view: 'graph' }));
  useShortcut('b', () => go({ view: 'board' }));
  const found = useMemo(() => {
    const words = query.trim().toLowerCase();
    return words ? epic.tasks.filter(({ id, title }) => `${id} ${title}`.toLowerCase().includes(words)) : undefined;
  }, [epic.tasks, query]);

  return (
    <section class="panel tasks" aria-label="Tasks">
      <header class="inline">
        <Choice label="View" options={['graph', 'board']} chosen={view} choose={(chosen) => go({ view: chosen })} />
        <input
          ref={search}
          type="search"
          aria-label="Find a task"
          placeholder="Find a task  /"
          value={query}
          onInput={(event) => setQuery(event.currentTarget.value)}
          onKeyDown={(event) => event.key === 'Enter' && found?.[0] && go(toTask(epic.id, found[0].id))}
        />
      </header>
      {(found ?? epic.tasks).length === 0 ? (
        <p class="empty">
          {found ? 'No task has that in its id or title.' : 'Tasks appear here once they are planned.'}
        </p>
      ) : view === 'board' ? (
        <Board epic={epic.id} tasks={found ?? epic.tasks} selected={selected} />
      ) : (
        <Graph epic={epic.id} tasks={epic.tasks} found={found} selected={selected} />
      )}
    </section>
  );
}

function History({ epic, selected }: { epic: EpicPage; selected?: string }): VNode {
  const [view, setView] = useState('timeline');
  return (
    <section class="panel history" aria-label="History">
      <header class="inline">
        <Choice label="History as" options={['timeline', 'events', 'hide']} chosen={view} choose={setView} />
      </header>
      {view === 'timeline' && <Timeline epic={epic} selected={selected} />}
      {view === 'events' && (
        <ol class="events scrolls" tabIndex={0} aria-label="Latest events">
          {epic.events.map(({ at, text }) => (
            <li>
              <time class="quiet">{clockTime(at)}</time> {text}
            </li>
          ))}
        </ol>
      )}
    </section>
  );
}
