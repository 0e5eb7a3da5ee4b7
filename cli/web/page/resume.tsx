import type { VNode } from 'preact';
import type { EpicStateName } from '../../../lib/domain/events.ts';
import { ActionButton } from './components.tsx';

/** The buttons that do what an epic names as its next command. None if the page cannot do that. */
export function resumeButtons(epic: string, state: EpicStateName, next: string | undefined): VNode[] {
  const resume = { type: 'resume', epic } as const;
  const plain = <ActionButton key="plain" label={state === 'paused' ? 'Resume' : 'Ask again'} action={resume} />;
  switch (next) {
    case `fleet resume ${epic}`:
      return [plain];
    case `fleet resume ${epic} --fix`:
      return [<ActionButton key="fix" label="Fix the objections" action={{ ...resume, fix: true }} />, plain];
    case `fleet resume ${epic} --reload`:
      return [<ActionButton key="reload" label="Reload fleet.yaml and resume" action={{ ...resume, reload: true }} />];
    default:
      return [];
  }
}
