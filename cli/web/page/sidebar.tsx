import type { VNode } from 'preact';
import { useLayoutEffect, useState } from 'preact/hooks';
import { cost } from '../../../lib/client/text/units.ts';
import type { Overview } from '../overview.ts';
import { Choice, Icon, Pill, STATES } from './components.tsx';
import { Inbox } from './inbox.tsx';
import { go, goTo, type Route } from './route.ts';

/** In a narrow window, all but its header is behind the Menu button. */
export function Sidebar({ overview, route }: { overview: Overview; route: Route }): VNode {
  const { inbox, epics, nodes, supervised } = overview;
  const [isOpen, setOpen] = useState(false);
  useLayoutEffect(() => setOpen(false), [route]);
  const isHome = !route.epic && route.view !== 'start';
  return (
    <aside class={isOpen ? 'sidebar open' : 'sidebar'}>
      <header class="inline">
        <img src="/icon.svg" alt="" width={26} />
        <strong>Fleet</strong>
        <Pill tone={supervised ? 'done' : 'blocked'} words={supervised ? 'Supervisor up' : 'No supervisor'} />
        <button class="button toggle" aria-expanded={isOpen} onClick={() => setOpen(!isOpen)}>
          Menu {inbox.length > 0 && <span class="count yours">{inbox.length}</span>}
        </button>
      </header>
      {/* A choice closes the menu, also where it leaves the route as it is. */}
      <div class="buttons" onClick={() => setOpen(false)}>
        <button class="button" aria-current={isHome} onClick={() => goTo({})}>
          Home
        </button>
        <button class="button" aria-current={route.view === 'start'} onClick={() => goTo({ view: 'start' })}>
          Start a goal
        </button>
      </div>
      <div class="scrolls">
        {!isHome && <Inbox items={inbox} />}
        <nav aria-label="Epics and nodes" onClick={() => setOpen(false)}>
          {epics.length > 0 && <h2 class="label">Epics</h2>}
          {epics.map((each) => (
            <Entry key={each.id} {...each} open={() => goTo({ epic: each.id })} current={each.id === route.epic} />
          ))}
          {nodes.length > 0 && <h2 class="label">Spawned nodes</h2>}
          {nodes.map((each) => (
            <Entry key={each.id} {...each} open={() => go({ node: each.id })} current={each.id === route.node} />
          ))}
        </nav>
      </div>
      <footer>
        <Theme />
      </footer>
    </aside>
  );
}

type EntryProps = Overview['epics' | 'nodes'][number] & { progress?: string; open: () => void; current: boolean };

function Entry({ id, state, spend, progress, open, current }: EntryProps): VNode {
  const { tone, words } = STATES[state];
  return (
    <button class="entry" aria-current={current} onClick={open}>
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
