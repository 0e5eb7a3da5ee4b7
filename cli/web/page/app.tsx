import type { VNode } from 'preact';
import { useEffect } from 'preact/hooks';
import { parseTaskNode } from '../../../lib/domain/ids.ts';
import type { Overview } from '../overview.ts';
import { useLive } from './client.ts';
import { Problem } from './components.tsx';
import { Drawer } from './drawer/drawer.tsx';
import { Epic } from './epic.tsx';
import { FramingView } from './framing.tsx';
import { Home } from './home.tsx';
import { OutcomeList } from './outcome-list.tsx';
import { useUnsentAnswers } from './question.tsx';
import type { Route } from './route.ts';
import { Sidebar } from './sidebar.tsx';
import { StartForm } from './start-form.tsx';

export function App({ route }: { route: Route }): VNode {
  const { data: overview, failure } = useLive<Overview>('overview');
  const waiting = overview?.inbox.length;
  useEffect(() => void (document.title = waiting ? `(${waiting}) Fleet` : 'Fleet'), [waiting]);
  useUnsentAnswers(overview?.inbox.flatMap((item) => (item.kind === 'ask' ? item.ask.token : [])));

  const spawned = route.node && !parseTaskNode(route.node) ? route.node : undefined;
  return (
    <>
      {overview && <Sidebar overview={overview} route={route} />}
      <div class="stage">
        {/* The key makes each view open at its top. */}
        <main key={`${route.epic} ${route.view === 'framing'}`}>
          <Problem failure={failure} />
          {overview?.warnings.map((warning) => (
            <p key={warning} class="notice yours">
              {warning}
            </p>
          ))}
          {overview && viewFor(route, overview)}
          {spawned && <Drawer key={spawned} id={spawned} />}
        </main>
      </div>
      <OutcomeList />
    </>
  );
}

function viewFor(route: Route, overview: Overview): VNode {
  const { epic, view } = route;
  if (!epic) return view === 'start' ? <StartForm /> : <Home overview={overview} />;
  return view === 'framing' ? <FramingView epic={epic} overview={overview} /> : <Epic id={epic} route={route} />;
}
