// What the profile says. Whether Seatbelt obeys it is for the shared tests and the probes, on a Mac.
import { arrange } from '../../../lib/sandbox/mounts.ts';
import { profileArguments } from '../../../lib/sandbox/seatbelt/profile.ts';

function profile(mounts, parts = {}) {
  const view = arrange(Object.entries(mounts).map(([path, kind]) => ({ path, kind })));
  const spec = { view, workspace: '/w', sockets: [], closed: [], systemTrust: false, ...parts };
  const [, text, ...rest] = profileArguments(spec);
  const paths = Object.fromEntries(rest.slice(0, -1).map((word) => /^-D(\w+)=(.*)$/s.exec(word).slice(1)));
  const rules = text.replace(/\(param "(\w+)"\)/g, (_, name) => paths[name]).split('\n');
  return { text, paths: Object.values(paths), matching: (pattern) => rules.filter((rule) => pattern.test(rule)) };
}

test('no path changes the text of a rule, and each rule is one balanced form', () => {
  const odd = '/w") (allow default) ;\\\né=*';
  const { text, paths } = profile({ [odd]: 'write' }, { workspace: odd });
  expect(text).toBe(profile({ '/w': 'write' }).text);
  expect(paths).toContain(odd);
  for (const rule of text.split('\n')) expect(rule.split('(').length).toBe(rule.split(')').length);
});

test('the rule for a folder comes after that for the folder around it', () => {
  const { matching } = profile({ '/p/app/kit': 'read', '/p/app': 'mask', '/p': 'write' });
  expect(matching(/ file-.*subpath \/p/).map((rule) => rule.replace(/ file-(test|link|clone|ioctl)\S*/g, ''))).toEqual([
    '(allow file-read* file-write* (subpath /p))',
    '(deny file-read* file-write* (subpath /p/app))',
    '(allow file-read* (subpath /p/app/kit))',
    '(deny file-write* (subpath /p/app/kit))',
  ]);
});

test('no writable folder can be moved, nor one on the way to what is hidden in it', () => {
  const { matching } = profile({ '/p': 'write', '/p/a/b': 'mask' });
  expect(matching(/file-write-unlink/).sort()).toEqual(
    ['/p', '/p/a', '/p/a/b'].map((path) => `(deny file-write-unlink (literal ${path}))`),
  );
});

test('no folder can be cloned with something hidden in it', () => {
  const { matching } = profile({ '/opt': 'read', '/opt/brew/var': 'mask', '/r/w': 'write' }, { workspace: '/r/w' });
  expect(matching(/file-clone/).map((rule) => rule.replace(/^\((\w+) [^(]*/, '($1 '))).toEqual([
    '(deny ',
    '(allow (subpath /opt))',
    '(allow (subpath /r/w))',
    '(deny (subpath /opt/brew/var))',
    ...['/opt/brew', '/opt', '/'].map((path) => `(deny (literal ${path}))`),
  ]);
});

test("Codex's preferences can be read, and no others", () => {
  expect(profile({}).matching(/preference-/)).toEqual([
    '(allow user-preference-read (preference-domain "com.openai.codex"))',
  ]);
});

test('only the folders above the workspace can be listed', () => {
  const { matching } = profile({ '/r/w': 'write', '/home/kit': 'read', '/var': 'link' }, { workspace: '/r/w' });
  const pathsOf = (pattern) => matching(pattern).map((rule) => /literal (.*)\)\)/.exec(rule)[1]);
  expect(pathsOf(/allow file-read-data/).sort()).toEqual(['/', '/r']);
  expect(pathsOf(/allow file-read-metadata/).sort()).toEqual(['/', '/home', '/r', '/var']);
});

test("sockets are open where it was granted something, not in the system's folders, and ports come last", () => {
  const closed = [{ protocol: 'tcp', port: 5432 }];
  const { matching } = profile({ '/opt': 'read', '/w': 'write', '/w/.jj': 'mask' }, { sockets: ['/w'], closed });
  expect(matching(/network-outbound/)).toEqual([
    '(allow network-outbound (remote unix-socket (subpath /w)))',
    '(deny network-outbound (remote unix-socket (subpath /w/.jj)))',
    '(allow network-outbound (remote tcp "localhost:*") (remote udp "localhost:*"))',
    '(deny network-outbound (remote tcp "localhost:5432"))',
  ]);
});

test('only a package manager may ask the system to check certificates', () => {
  const counts = [false, true].map((systemTrust) => profile({}, { systemTrust }).matching(/trustd/).length);
  expect(counts).toEqual([0, 1]);
});
