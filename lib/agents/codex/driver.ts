import { programDriver } from '../program/program-driver.ts';

export const codex = programDriver({
  executable: 'codex',
  rank: 2,
  resumes: true,
  steers: true,
  guarded: false,
  family: 'openai',
  accountVariables: /^(OPENAI_(API_KEY|BASE_URL)|CODEX_(API_KEY|HOME))$/,
  installCommand: 'npm install -g @openai/codex',
  bundleMarker: 'codex-package.json',
  loginHint: 'Set OPENAI_API_KEY, or log in: codex login',
  loadLogin: () => import('./login.ts'),
  loadProtocol: () => import('./protocol.ts'),
});
