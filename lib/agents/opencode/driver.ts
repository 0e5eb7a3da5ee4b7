import { programDriver } from '../program/program-driver.ts';

export const opencode = programDriver({
  executable: 'opencode',
  rank: 3,
  resumes: true,
  steers: true,
  guarded: false,
  installCommand: 'npm install -g opencode-ai',
  loginHint: "Set the provider's API key, or log in: opencode auth login",
  loadLogin: () => import('./login.ts'),
  loadProtocol: () => import('./protocol.ts'),
});
