import { startHint } from '../../../lib/sandbox/bwrap/start-hint.ts';
import { run } from '../../../lib/system/run.ts';
import { folder } from '../world.ts';

const kernel = (settings: Record<string, string>) => async (name: string) => settings[name] ?? '';

test('for AppArmor, the line to paste writes a profile for the real path of bwrap', async () => {
  const root = folder({ "it's/bwrap": '', link: { link: "it's/bwrap" } });
  const hint = await startHint(`${root}/link`, kernel({ 'kernel.apparmor_restrict_unprivileged_userns': '1' }));
  expect(hint).toContain('Ubuntu 24.04');
  const [echo = ''] = hint.split('\n').at(-1)!.split(' | sudo tee ');
  expect((await run('sh', ['-c', echo])).stdout).toContain(`"${root}/it's/bwrap" flags=(unconfined) { userns, }`);
});

test.each([
  [{ 'kernel.unprivileged_userns_clone': '0' }, /sysctl -w kernel.unprivileged_userns_clone=1$/],
  [{ 'user.max_user_namespaces': '0' }, /sysctl -w user.max_user_namespaces=\d+$/],
  [{}, /Docker[^]*kind: none }$/],
])('with %j', async (settings, line) => {
  expect(await startHint('/bin/sh', kernel(settings))).toMatch(line);
});

test("for Ubuntu's own bwrap, it switches on Ubuntu's own profile", async () => {
  const hint = await startHint('/usr/bin/bwrap', kernel({ 'kernel.apparmor_restrict_unprivileged_userns': '1' }));
  expect(hint).toMatch(/apt install apparmor-profiles .* -r \/etc\/apparmor.d\/bwrap-userns-restrict$/);
});
