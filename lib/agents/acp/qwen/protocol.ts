import * as z from 'zod';
import { amount } from '../../program/event-parsing.ts';
import { shareInstructions } from '../../program/instructions.ts';
import { acpOption, acpProtocol, PWD_AS_JSON } from '../set-up.ts';

const SETTINGS = {
  general: { enableAutoUpdate: false },
  privacy: { usageStatisticsEnabled: false },
  tools: { approvalMode: 'default' },
  disableAllHooks: true,
  // A subagent's model calls are not reported, and it is refused every tool that needs permission.
  // The others wait for a person, or leave the workspace.
  permissions: { deny: ['agent', 'ask_user_question', 'enter_plan_mode', 'enter_worktree'] },
  experimental: { cron: false },
  // Each of these makes model calls of its own, for later sessions that Fleet never has.
  memory: { enableManagedAutoMemory: false, enableManagedAutoDream: false, enableAutoSkill: false },
  ui: { enableFollowupSuggestions: false },
};

// In a folder that it does not trust, it leaves the repository's settings, hooks and MCP servers off.
const DISTRUST = `printf '{%s:"DO_NOT_TRUST"}' ${PWD_AS_JSON} >"$HOME/.qwen/trustedFolders.json"`;

const INSTRUCTIONS = shareInstructions({
  readsFirstOf: [],
  ownFile: 'QWEN.md',
  readsSkillsIn: [],
  personalFile: '"$HOME/.qwen/QWEN.md"',
  personalSkills: '"$HOME/.qwen/skills"',
});

const callUsage = z.object({ usage: z.object({ totalTokens: amount }) });

export const { start, handshake, UNGUARDED_TOOLS } = acpProtocol({
  setUp({ agent, state }, access) {
    const { security, ...chosen } = (access?.settings ?? {}) as { security?: object };
    const settings = { ...SETTINGS, ...chosen, security: { ...security, folderTrust: { enabled: true } } };
    return {
      args: [...acpOption(agent), ...agent.args],
      env: { QWEN_RUNTIME_DIR: `${state}/qwen`, QWEN_CODE_NO_RELAUNCH: 'true' },
      files: { '.qwen/settings.json': JSON.stringify(settings) },
      prelude: [INSTRUCTIONS, DISTRUST].join('\n'),
    };
  },
  tokensOfCall: ({ _meta }) => callUsage.safeParse(_meta).data?.usage.totalTokens,
  isAside: ({ _meta }) => _meta?.qwenDiscreteMessage === true,
});
