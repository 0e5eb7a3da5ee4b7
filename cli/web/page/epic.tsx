import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { parseTaskNode, taskNode } from '../../../lib/domain/ids.ts';
import type { EpicPage } from '../api.ts';
import { Board } from './board.tsx';
import { Choice, Problem } from './components.tsx';
import { Drawer } from './drawer/drawer.tsx';
import { Events } from './events.tsx';
import { SearchBox, useSearch } from './find.tsx';
import { Goal } from './goal.tsx';
import { Graph } from './graph/graph.tsx';
import { Heading } from './heading.tsx';
import { useShortcut } from './hooks.ts';
import { Review } from './review/review.tsx';
import { go, type Route } from './route.ts';
import { Timeline } from './timeline/timeline.tsx';
import { useEpic } from './use-epic.ts';

const VIEWS = ['graph', 'board', 'goal', 'review'] as const;

type EpicTab = (typeof VIEWS)[number];

export function Epic({ id, route }: { id: string; route: Route }): VNode {
  const { epic, failure } = useEpic(id);
  if (!epic) return <Problem failure={failure} />;
  const named = parseTaskNode(route.node ?? '');
  const task = epic.tasks.find((each) => named?.epic === id && each.id === named.task);
  const view = VIEWS.find((each) => each === route.view) ?? 'graph';
  return (
    <>
      <Heading epic={epic} withEvidence={view === 'graph' || view === 'board'} />
      <Tasks epic={epic} view={view} selected={task?.id} />
      {(view === 'graph' || view === 'board') && <History epic={epic} selected={task?.id} />}
      {task && <Drawer key={task.id} id={taskNode(id, task.id)} of={{ epic, task }} />}
    </>
  );
}

function Tasks({ epic, view, selected }: { epic: EpicPage; view: EpicTab; selected?: string }): VNode {
  const search = useSearch(epic, selected);
  const { found, subject } = search;
  useShortcut('g', () => go({ view: 'graph' }));
  useShortcut('b', () => go({ view: 'board' }));

  function content(): VNode {
    if (view === 'review') return <Review epic={epic} />;
    if (view === 'goal') return <Goal epic={epic} tasks={found ?? epic.tasks} />;
    if (epic.tasks.length === 0) return <p class="empty">Tasks appear here once they are planned.</p>;
    if (view === 'board') return <Board epic={epic.id} tasks={found ?? epic.tasks} subject={subject} />;
    return <Graph epic={epic.id} tasks={epic.tasks} found={found} subject={subject} />;
  }
  return (
    <section class={`panel tasks as-${view}`} aria-label="Tasks">
      <header class="inline">
        <Choice label="View" options={VIEWS} chosen={view} choose={(chosen) => go({ view: chosen })} />
        {view !== 'review' && <SearchBox {...search} />}
      </header>
      {content()}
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
      {view === 'events' && <Events epic={epic.id} />}
    </section>
  );
}
