import type { ShellInvocation } from '../../../protection/gates/command-walker.ts';
import { CI_ONLY } from '../ci/ci-job.ts';
import { argument, type ProjectCommands } from '../project-commands.ts';
import type { ProjectFiles } from '../project-files.ts';

const PROGRAMS = /^(?:cmake|ctest)$/;
/** Options of CI that tie a build to one machine, or make it one of many variants. */
const PARTICULAR = /COMPILER|TOOLCHAIN|PREFIX|POSTFIX|BUILD_TYPE|SANITI[SZ]|[AT]SAN|VALGRIND|COVERAGE|[/$\0]/i;
const TEST_OPTION = /^\s*option\s*\(\s*((?:\w+_)?(?:(?:BUILD|ENABLE|WITH)_?)?(?:UNIT_?)?TEST(?:S|ING)?)\s/gim;

export function cmakeCommands(files: ProjectFiles, ci: ShellInvocation[]): ProjectCommands | undefined {
  const top = files.text('CMakeLists.txt');
  if (!/^\s*project\s*\(/im.test(top)) return undefined;
  const lists = files.find('**/CMakeLists.txt', '**/*.cmake').map((path) => files.text(path).replace(/#.*/g, ''));
  const mentions = (pattern: RegExp): boolean => lists.some((text) => pattern.test(text));

  const configured = ci.find(({ words }) => words[0] === 'cmake' && words.some((word) => word.startsWith('-D')));
  const fromCi = (configured?.words ?? []).flatMap((word, at, words) => (word === '-D' ? `-D${words[at + 1]}` : word));
  const options = [
    ...[...top.matchAll(TEST_OPTION)].flatMap(([, name = '']) =>
      /DISABLE|SKIP|NO_|FUZZ/i.test(name) ? [] : `-D${name}=ON`,
    ),
    ...fromCi.filter(
      (word) =>
        word.startsWith('-D') && !PARTICULAR.test(word) && !word.includes(CI_ONLY) && !/TEST.*=(?:OFF|0)$/i.test(word),
    ),
  ];
  const folder = files.find('build/**').length > 0 ? 'cmake-build' : 'build';
  const configure = ['cmake -S . -B', folder, ...new Set(options.map(argument))].join(' ');
  return {
    kind: 'cmake',
    programs: PROGRAMS,
    setup: mentions(/\b(?:FetchContent_Declare|CPMAddPackage)\b/i) ? configure : undefined,
    gates: {
      build: [`${configure} && cmake --build ${folder} --parallel "$(getconf _NPROCESSORS_ONLN)"`],
      test: [
        mentions(/\b(?:add_test|\w+_discover_tests|gtest_add_tests)\s*\(/i) &&
          `ctest --test-dir ${folder} --output-on-failure --no-tests=error`,
      ],
    },
    hasMembers: true,
    cache: [folder],
    // CI's commands name its own build folders, generators and compilers.
    adapt: ({ words, written }) => (PROGRAMS.test(words[0] ?? '') ? undefined : written.join(' ')),
  };
}
