// Maven and Gradle fetch a plugin or a test runner only when they come to use it. So `setup` runs the checks once.
import type { ShellInvocation } from '../../../protection/gates/command-walker.ts';
import { nameOf } from '../../../protection/paths.ts';
import { effectOf } from '../checks/known-programs.ts';
import { CI_ONLY } from '../ci/ci-job.ts';
import { argument, chain, type CommandLine, commandLine, type ProjectCommands } from '../project-commands.ts';
import type { ProjectFiles } from '../project-files.ts';

const MAVEN = /^mvnw?$/;
const GRADLE = /^gradlew?$/;
/** Options about CI's own log, caches and accounts. */
const FOR_CI =
  /^(?:-[BVUoqe]|-ntp|--(?:batch-mode|no-transfer-progress|show-version|update-snapshots|offline|(?:no-)?daemon|scan|refresh-dependencies|info|stacktrace)|-Dmaven\.repo\.local=.*)$/;
/** Matches every test class and no method, so that Surefire fetches its runner and runs nothing. */
const NO_TESTS = `-Dtest='*#none' -DfailIfNoTests=false -Dsurefire.failIfNoSpecifiedTests=false`;

const lacksTests = (files: ProjectFiles): boolean =>
  files.find('**/{test,tests,*Test}/**/*.{java,kt,groovy,scala}').length === 0;

/** `install` would leave a build in the home folder, for later builds to take in place of the sources. */
const ownArguments = ({ words, written }: CommandLine): string =>
  written
    .filter((_, at) => at > 0 && !FOR_CI.test(words[at] ?? ''))
    .map((word) => (word === 'install' ? 'verify' : word))
    .join(' ');

/** The arguments of each check that CI runs with this program in this folder. */
function checksIn(files: ProjectFiles, ci: ShellInvocation[], programs: RegExp): string[] {
  return ci.flatMap(({ words, folder }) => {
    const effect = effectOf(words);
    const check = effect.kind === 'check' ? words : effect.kind === 'write' ? effect.check : undefined;
    const isOwn = folder === files.folder && programs.test(nameOf(words[0] ?? ''));
    return check && isOwn && !words.some((word) => word.includes(CI_ONLY) || /[$\0]/.test(word))
      ? ownArguments(commandLine(check))
      : [];
  });
}

const adapter =
  (programs: RegExp, options: string): ProjectCommands['adapt'] =>
  (command) => {
    const [program = ''] = command.words;
    return programs.test(nameOf(program))
      ? `${argument(program)} ${options} ${ownArguments(command)}`
      : command.written.join(' ');
  };

export function mavenCommands(files: ProjectFiles, ci: ShellInvocation[]): ProjectCommands | undefined {
  if (!files.has('pom.xml')) return undefined;
  const mvn = files.has('mvnw') ? './mvnw' : 'mvn';
  const checks = new Set(checksIn(files, ci, MAVEN));
  // The later phases include `test`.
  if (![...checks].some((goals) => /^(?:clean )?(?:package|verify)$/.test(goals))) checks.add('test');
  return {
    kind: 'maven',
    programs: MAVEN,
    setup: chain([...[...checks].map((goals) => `(${mvn} -B -q ${goals} ${NO_TESTS} || true)`), `${mvn} -B -q clean`]),
    gates: { test: [`${mvn} -B -o test`] },
    lacksTests: lacksTests(files),
    hasMembers: true,
    adapt: adapter(MAVEN, '-B -o'),
  };
}

export function gradleCommands(files: ProjectFiles, ci: ShellInvocation[]): ProjectCommands | undefined {
  if (files.find('{build,settings}.gradle{,.kts}').length === 0) return undefined;
  const gradle = `${files.has('gradlew') ? './gradlew' : 'gradle'} --no-daemon`;
  const checks = new Set([...checksIn(files, ci, GRADLE), 'check']);
  return {
    kind: 'gradle',
    programs: GRADLE,
    // What it left in the checkout would make `setup` run again after every change.
    setup: chain([
      ...[...checks].map((tasks) => `(${gradle} --continue ${tasks} || true)`),
      `${gradle} clean`,
      'rm -rf .gradle',
    ]),
    gates: { test: [`${gradle} --offline check`] },
    lacksTests: lacksTests(files),
    hasMembers: true,
    adapt: adapter(GRADLE, '--no-daemon --offline'),
  };
}
