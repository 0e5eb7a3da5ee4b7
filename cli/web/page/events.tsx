import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { clockTime } from '../../../lib/client/text/units.ts';
import type { EventPage } from '../api.ts';
import { useLive } from './client.ts';
import { Problem } from './components.tsx';

/** Newest first, a page at a time. */
export function Events({ epic }: { epic: string }): VNode {
  /** Where each page that the person has gone back to ends. New events do not move those. */
  const [ends, setEnds] = useState<number[]>([]);
  const { data, failure } = useLive<EventPage>('events', { id: epic, before: ends.at(-1) });
  const { total = 0, skipped = 0, events = [] } = data ?? {};
  return (
    <>
      <div class="tools inline">
        <span class="quiet">{total > 0 && `${skipped + 1} to ${skipped + events.length} of ${total} events`}</span>
        {(skipped > 0 || ends.length > 0) && (
          <div class="choice" role="group" aria-label="Pages of events">
            <button aria-disabled={ends.length === 0} onClick={() => setEnds(ends.slice(0, -1))}>
              Newer
            </button>
            <button aria-disabled={skipped === 0} onClick={() => skipped > 0 && setEnds([...ends, skipped])}>
              Older
            </button>
          </div>
        )}
      </div>
      <div key={ends.length} class="events scrolls" tabIndex={0} role="group" aria-label="Events">
        <Problem failure={failure} />
        <ol>
          {events
            .map(({ at, text }, index) => (
              <li key={skipped + index}>
                <time class="quiet">{clockTime(at)}</time> {text}
              </li>
            ))
            .reverse()}
        </ol>
      </div>
    </>
  );
}
