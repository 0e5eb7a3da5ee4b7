import { programDriver } from '../program/program-driver.ts';

export const claude = programDriver({
  executable: 'claude',
  rank: 1,
  resumes: true,
  steers: true,
  guarded: true,
  family: 'anthropic',
  accountVariables:
    /^(ANTHROPIC_(API_KEY|AUTH_TOKEN|\w*BASE_URL)|CLAUDE_CODE_(USE_\w+|OAUTH_TOKEN)|CLAUDE_(SECURESTORAGE_)?CONFIG_DIR)$/,
  installCommand: 'npm install -g @anthropic-ai/claude-code',
  loginHint:
    'Set ANTHROPIC_API_KEY, or CLAUDE_CODE_OAUTH_TOKEN from `claude setup-token`, or log in: claude auth login',
  loadLogin: () => import('./login.ts'),
  loadProtocol: () => import('./protocol.ts'),
});
