import type { Access } from '../../logins/access.ts';
import type { ProgramPing } from '../../program/agent-program.ts';
import { shareInstructions } from '../../program/instructions.ts';
import type { ModelFailure } from '../../program/model-failure.ts';
import { acpOption, acpProtocol, keepInState, PWD_AS_JSON } from '../set-up.ts';

const SETTINGS = {
  general: { enableAutoUpdate: false, enableAutoUpdateNotification: false, maxAttempts: 3, plan: { enabled: false } },
  privacy: { usageStatisticsEnabled: false },
  advanced: { ignoreLocalEnv: true },
  tools: { shell: { enableInteractiveShell: false } },
  // A subagent's model calls are not reported, and its tool calls do not reach the guard.
  experimental: { enableAgents: false },
};

const ENV = {
  // In a folder that it does not trust, it leaves the repository's settings, hooks and MCP servers off.
  GEMINI_CLI_TRUST_WORKSPACE: 'false',
  GEMINI_CLI_NO_RELAUNCH: 'true',
  NO_BROWSER: 'true',
};

const INSTRUCTIONS = shareInstructions({
  readsFirstOf: [],
  ownFile: 'GEMINI.md',
  readsSkillsIn: [],
  personalFile: '"$HOME/.gemini/GEMINI.md"',
  personalSkills: '"$HOME/.gemini/skills"',
});

// It keeps sessions by project, and a later turn may have another workspace.
const ONE_PROJECT = `printf '{"projects":{%s:"fleet"}}' ${PWD_AS_JSON} >"$HOME/.gemini/projects.json"`;

export const ping = ({ modelArgs }: Access): ProgramPing => ({
  // The agent's `command` may hold the option that starts the server.
  args: ['--no-acp', '--no-experimental-acp', '--skip-trust', '--extensions', 'none', ...modelArgs],
  env: { NO_BROWSER: 'true' },
});

export const { start, handshake, UNGUARDED_TOOLS } = acpProtocol({
  setUp: ({ agent, state }, access) => ({
    args: [...acpOption(agent), ...(access?.modelArgs ?? []), ...agent.args],
    env: ENV,
    files: { '.gemini/settings.json': JSON.stringify({ ...SETTINGS, ...access?.settings }) },
    prelude: [INSTRUCTIONS, ONE_PROJECT, keepInState('"$HOME/.gemini/tmp/fleet/chats"', `${state}/gemini`)].join('\n'),
  }),
  tokensOfCall: (update) => (update.sessionUpdate === 'usage_update' ? update.used : undefined),
  readFailure,
});

/** Gemini CLI gives the status 500 to every error that has none of its own, and also to an unknown model. */
function readFailure(failure: ModelFailure): ModelFailure {
  const { status, message } = failure;
  if (status !== 500) return failure;
  if (/not[ _]found/i.test(message)) return { status: 404, message };
  if (/\bquota\b/i.test(message)) return { status: 429, message };
  return /fetch failed|certificate/i.test(message) ? { message } : failure;
}
