import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { EpicPage } from '../../api.ts';
import { Choice, clockTime } from '../components.tsx';
import { Timeline } from './timeline.tsx';

export function History({ epic, selected }: { epic: EpicPage; selected?: string }): VNode {
  const [view, setView] = useState('timeline');
  return (
    <section class="panel history" aria-label="History">
      <header>
        <Choice label="History as" options={['timeline', 'events', 'hide']} chosen={view} choose={setView} />
      </header>
      {view === 'timeline' && <Timeline epic={epic} selected={selected} />}
      {view === 'events' && (
        <ol class="events scrolls" tabIndex={0} aria-label="Latest events">
          {epic.events.map(({ at, text }) => (
            <li>
              <time>{clockTime(at)}</time> {text}
            </li>
          ))}
        </ol>
      )}
    </section>
  );
}
