// What both forges must do alike, through the real gh and glab.
import { FleetError } from '../../lib/errors.ts';
import { RateLimited } from '../../lib/forges/forge.ts';
import { FORGE_KINDS } from '../support/forges/server.ts';
import { NEW, useForge } from './opened.ts';

const ODD_TEXT = '@file {owner} :id $(x) "é" \\n\r\n\r\nHTTP/1.1 500\n--hostname=x';

describe.each(FORGE_KINDS)('%s', (kind) => {
  const now = useForge(kind);

  test('a pull request is opened, found and described, and one from a fork is not found', async () => {
    const { forge, server } = now;
    server.open({ ...NEW, fromFork: true });
    expect(await forge.findOpen(NEW.branch)).toBeUndefined();
    const created = await forge.create({ ...NEW, body: ODD_TEXT, draft: true });
    expect(created).toMatchObject({ number: 2, state: 'open', head: server.tip(NEW.branch), body: ODD_TEXT });
    expect(server.pull).toMatchObject({ ...NEW, body: ODD_TEXT, draft: true });
    server.pageSize = 1;
    expect(await forge.findOpen(NEW.branch)).toEqual(created);
    const long = '語'.repeat(60_000);
    await forge.describe(2, long);
    expect((await forge.read(2)).body).toBe(long);
  });

  test('it shows a force-push, the need for the base, a close and a squash merge', async () => {
    const { forge, server, push } = now;
    server.open(NEW);
    const head = push(NEW.branch, 'main');
    expect(await forge.read(1)).toMatchObject({ head, needsBase: false });
    for (const cause of ['conflict', 'behind']) {
      server.pull.needsBase = cause;
      expect((await forge.read(1)).needsBase).toBe(true);
    }
    server.close();
    expect([(await forge.read(1)).state, await forge.findOpen(NEW.branch)]).toEqual(['closed', undefined]);
    server.open(NEW);
    server.squashMerge();
    expect(await forge.read(2)).toMatchObject({ state: 'merged', head });
  });

  test('comments of all kinds come oldest first from every page, without approvals and unsent reviews', async () => {
    const { forge, server } = now;
    server.open(NEW);
    const first = server.comment('line', { path: 'a.js', line: 3 });
    server.comment('talk');
    server.comment('review', { review: 'changes' });
    server.comment('approval', { review: 'approve' });
    server.comment('unsent', { path: 'a.js', line: 4, unsent: true });
    const settled = server.comment('settled', { path: 'b.js', line: 1 });
    server.comment('answer', { replyTo: first });
    server.comment('agreed', { replyTo: settled });
    server.resolve(settled);
    server.pageSize = 2;
    const comments = await forge.comments(1);
    expect(comments).toMatchObject([
      { body: 'line', author: 'writer', path: 'a.js', line: 3, isResolved: false },
      { body: 'talk', path: undefined, isResolved: false },
      { body: 'review' },
      { body: 'settled', isResolved: true },
      { body: 'answer', thread: comments[0].thread, isResolved: false },
      { body: 'agreed', thread: comments[3].thread, isResolved: true },
    ]);
    expect([new Set(comments.map(({ id }) => id)).size, new Set(comments.map(({ thread }) => thread)).size]).toEqual([
      6, 4,
    ]);
  });

  test('only a person who may push can write, and each is asked for once', async () => {
    const { forge, server } = now;
    server.open(NEW);
    for (const by of ['owner', 'writer', 'reader', 'stranger', 'bot', 'writer', 'stranger']) server.comment(by, { by });
    const comments = await forge.comments(1);
    expect(comments.filter(({ canWrite }) => canWrite).map(({ body }) => body)).toEqual(['owner', 'writer', 'writer']);
    expect(server.requests).toEqual([...new Set(server.requests)]);
  });

  test('a reply goes to its thread, and to the conversation if that has been deleted', async () => {
    const { forge, server } = now;
    server.open(NEW);
    const onLine = server.comment('line', { path: 'a.js', line: 3 });
    server.comment('review', { review: 'comment' });
    server.comment('deleted', { path: 'b.js', line: 3 });
    const comments = await forge.comments(1);
    server.comments.pop();
    for (const { thread, body } of comments) await forge.reply(1, thread, body + ODD_TEXT);
    expect(server.replies.map(({ body, path }) => [body.replace(ODD_TEXT, ''), path])).toEqual([
      ['line', 'a.js'],
      ['review', undefined],
      ['deleted', undefined],
    ]);
    expect(server.replies[0].thread).toBe(onLine.thread);
  });

  test('a job has failed if its latest run on that commit has, and was not allowed to', async () => {
    const { forge, server, failures, push } = now;
    server.open(NEW);
    server.failJob('old', 'On another commit.');
    push(NEW.branch, NEW.branch);
    expect(await failures()).toEqual([]);
    server.failJob('flaky', 'Once.');
    server.passJob('flaky');
    server.failJob('optional', 'No matter.', { allowed: true, workflow: 'other' });
    server.failJob('test', 'First run.');
    const [before] = await forge.failedJobs(1, server.pull.head);
    server.failJob('test', '\x1b[31mSecond\x1b[0m run.\r\n\r\nEnd.');
    server.pageSize = 1;
    expect(await failures()).toEqual([['test', 'Second run.\n\nEnd.']]);
    expect(await forge.failedJobs(1, server.pull.head)).not.toEqual([before]);
  });

  test('a job whose log has expired still has an answer', async () => {
    now.server.open(NEW);
    now.server.failJob('test', '');
    expect(await now.failures()).toEqual([
      ['test', kind === 'github' ? '' : expect.stringContaining('script_failure')],
    ]);
  });

  test.each([false, true])(
    'a rate limit (secondary: %s) says when it ends, and is not tried again',
    async (secondary) => {
      now.server.rateLimit = { seconds: 7200, secondary };
      const error = await now.forge.read(1).catch((error) => error);
      expect(error).toBeInstanceOf(RateLimited);
      expect([Math.round((error.until - Date.now()) / 3_600_000), now.server.requests.length]).toEqual([2, 1]);
    },
  );

  test('an expired login and a refusal are for a person to mend, and an outage is not', async () => {
    const { forge, server } = now;
    await expect(forge.create({ ...NEW, branch: 'absent' })).rejects.toMatchObject({
      name: 'FleetError',
      message: expect.stringContaining('invalid'),
    });
    await expect(forge.read(9)).rejects.toThrow(FleetError);
    server.loginExpired = true;
    const hint = `Log in again: ${kind === 'github' ? 'gh' : 'glab'} auth login --hostname ${server.host}`;
    await expect(forge.comments(1)).rejects.toMatchObject({ name: 'FleetError', hint });
    server.isDown = true;
    await expect(forge.read(1)).rejects.toMatchObject({ name: 'Error', message: expect.stringContaining('502') });
  });
});
