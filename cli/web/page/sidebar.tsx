import type { VNode } from 'preact';
import { useLayoutEffect, useState } from 'preact/hooks';
import { cost } from '../../../lib/client/text/units.ts';
import type { EpicStateName, NodeStateName } from '../../../lib/domain/events.ts';
import type { Usage } from '../../../lib/domain/usage.ts';
import type { Overview } from '../api.ts';
import { Choice, Sign, STATES } from './components.tsx';
import { Inbox } from './inbox.tsx';
import { go, type Route } from './route.ts';

export function Sidebar({ overview, epic }: { overview: Overview; epic?: string }): VNode {
  const { inbox, epics, nodes, supervised } = overview;
  return (
    <aside class="sidebar">
      <header>
        <img src="/icon.svg" alt="" />
        <strong>Fleet</strong>
        <span class={`supervisor ${supervised ? 'done' : 'blocked'}`}>
          {supervised ? 'Supervisor up' : 'No supervisor'}
        </span>
      </header>
      <div class="scrolls">
        <Inbox items={inbox} />
        <nav aria-label="Epics and nodes">
          {epics.length > 0 && <h2>Epics</h2>}
          {epics.map((each) => (
            <Entry key={each.id} {...each} to={{ epic: each.id, node: undefined }} current={each.id === epic} />
          ))}
          {nodes.length > 0 && <h2>Spawned nodes</h2>}
          {nodes.map((each) => (
            <Entry key={each.id} {...each} to={{ node: each.id }} />
          ))}
        </nav>
      </div>
      <footer>
        <Theme />
      </footer>
    </aside>
  );
}

interface EntryProps {
  id: string;
  state: EpicStateName | NodeStateName;
  spend: Usage;
  progress?: string;
  to: Route;
  current?: boolean;
}

function Entry({ id, state, spend, progress, to, current }: EntryProps): VNode {
  const { tone, words } = STATES[state];
  return (
    <button class="entry" aria-current={current} onClick={() => go(to)}>
      <Sign tone={tone} />
      <strong>{id}</strong>
      <small>{[words, progress, spend.usd !== null && cost(spend)].filter(Boolean).join(' · ')}</small>
    </button>
  );
}

function Theme(): VNode {
  const [theme, setTheme] = useState(localStorage.getItem('theme') ?? 'system');
  useLayoutEffect(() => {
    document.documentElement.dataset.theme = theme;
    localStorage.setItem('theme', theme);
  }, [theme]);
  return <Choice label="Theme" options={['system', 'light', 'dark']} chosen={theme} choose={setTheme} />;
}
