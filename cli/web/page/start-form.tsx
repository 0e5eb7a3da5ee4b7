import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { StartingPoint } from '../start.ts';
import { send, useLive } from './client.ts';
import { Problem } from './components.tsx';
import { Checkbox } from './review/modal.tsx';
import { currentRoute, goTo } from './route.ts';
import { useDraft } from './stored.ts';

const REPOSITORY_POLL_MS = 5000;

export function StartForm(): VNode {
  const { data: point, failure } = useLive<StartingPoint>('starting-point', {}, REPOSITORY_POLL_MS);
  const [goal, setGoal] = useDraft('goal');
  const [name, setName] = useDraft('goal name');
  const [redBase, setRedBase] = useDraft('goal on a red base', false);
  const [busy, setBusy] = useState(false);

  async function start(): Promise<void> {
    setBusy(true);
    const reply = await send({ type: 'start', goal, name: name.trim() || undefined, redBase }, 'Start a goal');
    setBusy(false);
    if (!reply) return;
    for (const forget of [setGoal, setName, setRedBase]) forget(undefined);
    if (currentRoute().view === 'start') goTo({ epic: reply.epic });
  }

  return (
    <form class="reading start" onSubmit={(event) => (event.preventDefault(), void start())}>
      <h1>Start a goal</h1>
      <Problem failure={failure} />
      {point && !failure && (
        <p class="prose quiet">
          In <code>{point.checkout}</code>, from <code>{point.base}</code>. The architect frames the goal, and no task
          starts until you approve that.
        </p>
      )}
      <label>
        <strong>Goal</strong>
        <textarea
          placeholder="What should be true when it is done?"
          value={goal}
          readOnly={busy}
          onInput={(event) => setGoal(event.currentTarget.value)}
        />
      </label>
      <label>
        <strong>Name</strong>
        <input
          placeholder="Made from the goal, if empty"
          value={name}
          readOnly={busy}
          onInput={(event) => setName(event.currentTarget.value)}
        />
      </label>
      <Checkbox checked={redBase} set={setRedBase}>
        The base is red, and the first task makes it green
      </Checkbox>
      <button class="button primary" disabled={busy || !point || failure !== undefined || goal.trim() === ''}>
        {busy ? 'Starting…' : 'Start'}
      </button>
    </form>
  );
}
