import type { VNode } from 'preact';
import { useLayoutEffect, useState } from 'preact/hooks';
import { cost } from '../../../lib/client/text/units.ts';
import type { Overview } from '../overview.ts';
import { Choice, Pill, Icon, STATES } from './components.tsx';
import { Inbox } from './inbox.tsx';
import { OutcomeList } from './outcome-list.tsx';
import { go, type Route } from './route.ts';

export function Sidebar({ overview, epic }: { overview: Overview; epic?: string }): VNode {
  const { inbox, epics, nodes, supervised } = overview;
  return (
    <aside class="sidebar">
      <header class="inline">
        <img src="/icon.svg" alt="" width={26} />
        <strong>Fleet</strong>
        <Pill tone={supervised ? 'done' : 'blocked'} words={supervised ? 'Supervisor up' : 'No supervisor'} />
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
      <OutcomeList />
      <footer>
        <Theme />
      </footer>
    </aside>
  );
}

type EntryProps = Overview['epics' | 'nodes'][number] & { progress?: string; to: Route; current?: boolean };

function Entry({ id, state, spend, progress, to, current }: EntryProps): VNode {
  const { tone, words } = STATES[state];
  return (
    <button class="entry" aria-current={current} onClick={() => go(to)}>
      <Icon tone={tone} />
      <strong class="truncate">{id}</strong>
      <small class="quiet">{[words, progress, spend.usd !== null && cost(spend)].filter(Boolean).join(' · ')}</small>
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
