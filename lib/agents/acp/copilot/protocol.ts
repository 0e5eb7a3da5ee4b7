import { shareInstructions } from '../../program/instructions.ts';
import { acpOption, acpProtocol, keepInState } from '../set-up.ts';

const OPTIONS = ['--no-auto-update', '--disable-builtin-mcps', '--no-ask-user'];

/** A handshake needs no network, but offline it starts only with a provider. */
const OFFLINE = { COPILOT_OFFLINE: 'true', COPILOT_PROVIDER_BASE_URL: 'http://none.invalid', COPILOT_MODEL: 'none' };

// As an ACP server it runs these in any folder, and ignores `disableAllHooks`. It leaves the other settings off.
const REFUSE_HOOKS = `if [ -n "$(find -L .github/hooks -name '*.json' 2>/dev/null)" ]; then
  echo 'Copilot CLI would run the hooks in .github/hooks, and cannot be told not to. Use another agent here.' >&2
  exit 1
fi`;

const INSTRUCTIONS = shareInstructions({
  readsFirstOf: [],
  readsAlways: ['AGENTS.md', 'CLAUDE.md', '.claude/CLAUDE.md'],
  readsSkillsIn: [],
  personalFile: '"$HOME/.copilot/copilot-instructions.md"',
  personalSkills: '"$HOME/.copilot/skills"',
});

export const { start, handshake, UNGUARDED_TOOLS } = acpProtocol({
  setUp: ({ agent, state }, access) => ({
    args: [...acpOption(agent), ...OPTIONS, ...(access?.modelArgs ?? []), ...agent.args],
    env: access ? undefined : OFFLINE,
    files: { '.copilot/settings.json': JSON.stringify({ remoteExport: false }) },
    prelude: [REFUSE_HOOKS, INSTRUCTIONS, keepInState('"$HOME/.copilot/session-state"', `${state}/copilot`)].join('\n'),
  }),
  noticeIn(text) {
    if (/^Info: .*Retrying\.\.\.$/.test(text)) return 'retry';
    if (/^(Info|Warning): /.test(text)) return 'info';
    return text.startsWith('Error: ') ? 'error' : undefined;
  },
});
