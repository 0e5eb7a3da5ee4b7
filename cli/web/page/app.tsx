import type { VNode } from 'preact';
import { useEffect, useRef } from 'preact/hooks';
import { parseTaskNode } from '../../../lib/domain/ids.ts';
import type { Overview } from '../overview.ts';
import { useLive } from './client.ts';
import { Command, Problem } from './components.tsx';
import { Drawer } from './drawer/drawer.tsx';
import { Epic } from './epic.tsx';
import { useUnsentAnswers } from './question.tsx';
import type { Route } from './route.ts';
import { Sidebar } from './sidebar.tsx';

export function App({ route }: { route: Route }): VNode {
  const { data: overview, failure } = useLive<Overview>('overview');
  // An epic that starts later does not take the page away from the one that is being read.
  const first = useRef<string | undefined>(undefined);
  first.current ??= overview?.epics[0]?.id;
  const waiting = overview?.inbox.length;
  useEffect(() => void (document.title = waiting ? `(${waiting}) Fleet` : 'Fleet'), [waiting]);

  useUnsentAnswers(overview?.inbox.flatMap((item) => (item.kind === 'ask' ? item.ask.token : [])));

  if (!overview) {
    return (
      <div class="empty">
        <Problem failure={failure} />
      </div>
    );
  }
  const epic = route.epic ?? first.current;
  const spawned = route.node && !parseTaskNode(route.node) ? route.node : undefined;
  return (
    <>
      <Sidebar overview={overview} epic={epic} />
      <main>
        <Problem failure={failure} />
        {overview.warnings.map((warning) => (
          <p key={warning} class="notice yours">
            {warning}
          </p>
        ))}
        {epic ? <Epic key={epic} id={epic} route={route} /> : <Welcome />}
        {spawned && <Drawer key={spawned} id={spawned} />}
      </main>
    </>
  );
}

function Welcome(): VNode {
  return (
    <div class="empty">
      <h1>No epic has run here yet</h1>
      <p>Start one in your repository, and it appears on this page.</p>
      <Command text='fleet run "your goal"' />
    </div>
  );
}
