import { programDriver } from '../program/program-driver.ts';

export const pi = programDriver({
  executable: 'pi',
  rank: 4,
  resumes: true,
  steers: true,
  guarded: true,
  installCommand: 'npm install -g @earendil-works/pi-coding-agent',
  launcherTarget: async (...args) => (await import('./launcher.ts')).launcherTarget(...args),
  loginHint: "Set the provider's API key, or type /login in: pi",
  loadLogin: () => import('./login.ts'),
  loadProtocol: () => import('./protocol.ts'),
});
