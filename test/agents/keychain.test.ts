// Linux has no Keychain, so a script answers as `security find-generic-password -a ACCOUNT -s SERVICE -w` does.
import { createHash } from 'node:crypto';
import { join } from 'node:path';
import { DRIVERS } from '../../lib/agents/drivers.ts';
import { renewedAccess } from '../../lib/agents/logins/renewal.ts';
import { asOnMac, folder, read } from '../sandbox/world.ts';

const SECURITY = `#!/bin/sh
[ ! -e "$HOME/locked" ] || { echo 'User interaction is not allowed.' >&2; exit 36; }
[ "$1 $2 $4 $6" = 'find-generic-password -a -s -w' ] && cat "$HOME/keychain/$5/$3" || exit 44`;
const ITEM = 'keychain/Claude Code-credentials/me';
const hash = (text, length) => createHash('sha256').update(text).digest('hex').slice(0, length);
const plan = (accessToken, expiresAt = Date.now() + 3_600_000) =>
  JSON.stringify({ claudeAiOauth: { accessToken, refreshToken: 'refresh-é', expiresAt } });

function user(files, env = {}) {
  const HOME = folder({ 'bin/security': SECURITY, '.claude/settings.json': '{}', ...files });
  return { HOME, USER: 'me', PATH: `${HOME}/bin:/usr/bin:/bin`, ...env };
}

async function accessOf(driver, env) {
  const { resolveAccess } = await DRIVERS[driver].loadLogin();
  return asOnMac(() => resolveAccess({ driver, args: [], env: [], network: [] }, env));
}

describe('claude', () => {
  const inFile = { '.claude/.credentials.json': plan('from-file') };

  test.each([
    ['its item, before its file', { [ITEM]: plan('kept'), ...inFile }, {}],
    ['an item that is printed as hex', { [ITEM]: Buffer.from(plan('kept')).toString('hex') }, {}],
    [
      'the account for an odd name',
      { 'keychain/Claude Code-credentials/claude-code-user': plan('kept') },
      { USER: 'a b' },
    ],
    ...['CLAUDE_CONFIG_DIR', 'CLAUDE_SECURESTORAGE_CONFIG_DIR'].map((name) => [
      `the item for ${name}`,
      { [ITEM]: plan('personal'), [`keychain/Claude Code-credentials-${hash('/no/work', 8)}/me`]: plan('kept') },
      { [name]: '/no/work' },
    ]),
  ])('takes %s, without the refresh token', async (_, files, env) => {
    const access = await accessOf('claude', user(files, env));
    expect(access).toMatchObject({
      env: { CLAUDE_CODE_OAUTH_TOKEN: 'kept' },
      source: expect.stringMatching(/Keychain/),
    });
    expect(JSON.stringify(access)).not.toContain('refresh-');
  });

  test('takes the key of a Console login', async () => {
    const access = await accessOf('claude', user({ 'keychain/Claude Code/me': 'console-key\n' }));
    expect(access.secrets).toEqual(['console-key']);
  });

  test.each([{}, { locked: '' }])('with %j and no item, takes its file', async (files) => {
    expect((await accessOf('claude', user({ ...files, ...inFile }))).secrets).toEqual(['from-file']);
  });

  test('with no file, a locked Keychain is named', async () => {
    await expect(accessOf('claude', user({ locked: '', '.claude.json': '{}' }))).rejects.toMatchObject({
      message: expect.stringContaining('User interaction is not allowed'),
      hint: expect.stringContaining('unlock-keychain'),
    });
  });

  test('an expired item is renewed by one run of the program, and read again', async () => {
    const userEnv = user({ [ITEM]: plan('old', 1), renewed: plan('new') });
    const renew = ['/bin/sh', '-c', `echo ran >>~/runs; cp ~/renewed "$HOME/${ITEM}"`];
    const { resolveAccess } = await DRIVERS.claude.loadLogin();
    const renewed = () =>
      renewedAccess(
        () => resolveAccess({}, userEnv),
        () => ({ args: [] }),
        renew,
        { userEnv },
      );
    const both = await asOnMac(() => Promise.all([renewed(), renewed()]));
    expect([both.map(({ secrets }) => secrets), read(userEnv.HOME, 'runs')]).toEqual([[['new'], ['new']], 'ran\n']);
  });
});

describe('codex', () => {
  function codexUser(store, hasItem) {
    const real = folder({
      'config.toml': `cli_auth_credentials_store = "${store}"`,
      'auth.json': '{"OPENAI_API_KEY":"from-file"}',
    });
    const item = { [`keychain/Codex Auth/cli|${hash(real, 16)}`]: '{"OPENAI_API_KEY":"kept"}' };
    return user(hasItem ? item : {}, { CODEX_HOME: join(folder({ link: { link: real } }), 'link') });
  }

  test.each([
    ['keyring', true, 'kept'],
    ['auto', true, 'kept'],
    ['auto', false, 'from-file'],
    ['file', true, 'from-file'],
  ])('with the store %s, and an item: %s', async (store, hasItem, apiKey) => {
    expect((await accessOf('codex', codexUser(store, hasItem))).signIn).toEqual({ type: 'apiKey', apiKey });
  });

  test('with the store keyring and no item, it takes no other login', async () => {
    await expect(accessOf('codex', codexUser('keyring', false))).rejects.toThrow('keyring');
  });
});
