// What the page opens on: what needs the user, and what has happened since they last looked.
import type { VNode } from 'preact';
import { hasSpent, spending } from '../../../lib/client/text/units.ts';
import type { NewsItem, NewsList, NewsPage } from '../news.ts';
import type { Overview } from '../overview.ts';
import type { SeenMark } from '../seen.ts';
import { useLive } from './client.ts';
import { ActionButton, type Colour, Icon, Pill, Problem, STATES, When } from './components.tsx';
import { Inbox } from './inbox.tsx';
import { goTo, toTask } from './route.ts';

const NEWS_POLL_MS = 2000;

const LISTS: Record<keyof NewsItem['lists'], { tone: Colour; words: string }> = {
  defaults: { tone: 'yours', words: 'Defaults taken' },
  failed: { tone: 'red', words: 'Failed' },
  flags: { tone: 'yours', words: 'Flags' },
  reverted: { tone: 'dropped', words: 'Reverted' },
  landed: { tone: 'done', words: 'Landed' },
};

export function Home({ overview: { inbox, epics, nodes } }: { overview: Overview }): VNode {
  return epics.length + nodes.length === 0 ? (
    <div class="empty">
      <h1>No epic has run here yet</h1>
      <p>Describe a goal. You approve its framing before any task starts.</p>
      <button class="button primary" onClick={() => goTo({ view: 'start' })}>
        Start your first goal
      </button>
    </div>
  ) : (
    <div class="home">
      <h1>Home</h1>
      <Inbox items={inbox} />
      <News />
    </div>
  );
}

function News(): VNode {
  const { data, failure } = useLive<NewsPage>('news', {}, NEWS_POLL_MS);
  const { items = [], older = {} } = data ?? {};
  const unlisted = Object.keys(older).length;
  return (
    <section class="stack" aria-label="Since you last looked">
      <header class="inline">
        <h2 class="label">Since you last looked</h2>
        {items.length > 1 && <MarkSeen label="Mark all as seen" items={items} older={older} />}
      </header>
      <Problem failure={failure} />
      {data && items.length === 0 && <p class="placeholder quiet">Nothing new.</p>}
      {items.map((item) => (
        <NewsCard key={item.instanceId} {...item} />
      ))}
      {unlisted > 0 && <p class="placeholder quiet">And {unlisted} with older news.</p>}
    </section>
  );
}

/** It marks what the page shows, and so nothing that has happened since. */
function MarkSeen(props: { label: string; items: NewsItem[]; older?: Record<string, SeenMark> }): VNode {
  const marks = { ...props.older, ...Object.fromEntries(props.items.map((item) => [item.instanceId, item.mark])) };
  return <ActionButton label={props.label} action={{ type: 'seen', marks }} />;
}

function NewsCard(item: NewsItem): VNode {
  const { id, headline, state, states, from, lists, spent } = item;
  return (
    <article class="panel news" aria-label={`News: ${id}`}>
      <header class="title inline">
        <button class="link truncate" onClick={() => goTo(headline === undefined ? { node: id } : { epic: id })}>
          {id}
        </button>
        <Pill {...STATES[state]} />
        <MarkSeen label="Mark as seen" items={[item]} />
      </header>
      {headline && <p class="prose">{headline}</p>}
      <p class="quiet">
        Since <When at={from} />
        {states.length > 0 && `: ${states.map((each) => STATES[each].words).join(' → ')}`}
        {hasSpent(spent) && ` · ${spending(spent)}`}
      </p>
      {Object.entries(LISTS).map(([name, look]) => {
        const list = lists[name as keyof typeof LISTS];
        return list.count > 0 && <Lines key={name} epic={id} {...look} {...list} />;
      })}
    </article>
  );
}

function Lines({ epic, tone, words, count, latest }: NewsList & { epic: string; tone: Colour; words: string }): VNode {
  return (
    <div>
      <h3>
        <Icon tone={tone} /> {words} <span class="count">{count}</span>
      </h3>
      <ol>
        {count > latest.length && <li class="quiet">{count - latest.length} earlier, and then:</li>}
        {latest.map(({ task, text }) => (
          <li class="prose">
            {task && (
              <button class="link" onClick={() => goTo(toTask(epic, task))}>
                {task}
              </button>
            )}
            {text}
          </li>
        ))}
      </ol>
    </div>
  );
}
