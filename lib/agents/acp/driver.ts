import { programDriver } from '../program/program-driver.ts';

/** The protocol has no way to put a message into a running turn. */
const COMMON = { rank: 5, resumes: true, steers: false };

const gemini = programDriver({
  ...COMMON,
  executable: 'gemini',
  guarded: true,
  family: 'google',
  accountVariables: /^(GEMINI_(API_KEY|CLI_HOME)|GOOGLE_(API_KEY|GEMINI_BASE_URL|VERTEX_BASE_URL|GENAI_USE_\w+))$/,
  installCommand: 'npm install -g @google/gemini-cli',
  loginHint: 'Set GEMINI_API_KEY, or sign in with Google in: gemini',
  loadLogin: () => import('./gemini/login.ts'),
  loadProtocol: () => import('./gemini/protocol.ts'),
});

const copilot = programDriver({
  ...COMMON,
  executable: 'copilot',
  guarded: true,
  accountVariables: /^COPILOT_(GITHUB_TOKEN|PROVIDER_BASE_URL)$/,
  installCommand: 'npm install -g @github/copilot',
  loginHint: 'Set COPILOT_GITHUB_TOKEN to a fine-grained token that has only the Copilot Requests permission.',
  loadLogin: () => import('./copilot/login.ts'),
  loadProtocol: () => import('./copilot/protocol.ts'),
});

const qwen = programDriver({
  ...COMMON,
  executable: 'qwen',
  guarded: true,
  accountVariables: /^(QWEN_HOME|OPENAI_BASE_URL)$/,
  installCommand: 'npm install -g @qwen-code/qwen-code',
  loginHint: 'Set OPENAI_API_KEY, OPENAI_BASE_URL and OPENAI_MODEL, or type /auth in: qwen',
  loadLogin: () => import('./qwen/login.ts'),
  loadProtocol: () => import('./qwen/protocol.ts'),
});

/** Any program that speaks the Agent Client Protocol on stdin and stdout. The agent's `command` names it. */
export const acp = programDriver({
  ...COMMON,
  executable: 'acp',
  // Nothing obliges a program to ask before it calls a tool.
  guarded: false,
  presets: [gemini, copilot, qwen],
  installCommand: 'see its own docs',
  loginHint: "Name the variable with its key in the agent's `env`, and its provider's host in `network`.",
  loadLogin: () => import('./login.ts'),
  loadProtocol: () => import('./protocol.ts'),
});
