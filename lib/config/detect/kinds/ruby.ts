import { chain, type ProjectCommands } from '../project-commands.ts';
import type { ProjectFiles } from '../project-files.ts';

const PROGRAMS = /^(?:ruby|bundle|rake|rspec|rubocop|standardrb|rails|cucumber|brakeman|srb|steep)$/;
const LOAD_TESTS = `ruby -Ilib -Itest -e 'Dir["test/**/{test_*,*_test}.rb"].each { |file| require "./#{file}" }'`;

export function rubyCommands(files: ProjectFiles): ProjectCommands | undefined {
  const bundled = files.has('Gemfile', 'gems.rb');
  const hasSpecs = files.find('spec/**/*_spec.rb').length > 0;
  const hasTests = files.find('test/**/{test_*,*_test}.rb').some((path) => !path.endsWith('test_helper.rb'));
  if (!bundled && !hasSpecs && !hasTests) return undefined;
  const exec = bundled ? 'bundle exec ' : '';
  const hasTask = /TestTask|task[ (]+(?::test\b|test:)/.test(files.text('Rakefile'));
  const runTests = files.has('bin/rails') ? 'bin/rails test' : `${exec}${hasTask ? 'rake test' : LOAD_TESTS}`;
  const usesMinitest = files.find('spec/*helper.rb').some((path) => files.text(path).includes('minitest'));
  const linter = files.has('.standard.yml') ? ['standardrb', '--fix'] : files.has('.rubocop.yml') && ['rubocop', '-a'];
  return {
    kind: bundled ? 'bundler' : 'ruby',
    programs: PROGRAMS,
    // Ruby's own folder is read-only in a sandbox. The setting goes to the sandbox's home, where gates find it.
    setup: chain([bundled && 'bundle config set --global path vendor/bundle && bundle install']),
    relock: files.tracks('Gemfile.lock', 'gems.locked') ? 'bundle lock' : undefined,
    gates: {
      lint_fix: [linter && `${exec}${linter.join(' ')}`],
      lint: [linter && `${exec}${linter[0]}`],
      test: [hasSpecs && `${exec}${usesMinitest ? 'rake test' : 'rspec'}`, hasTests && runTests],
    },
    lacksTests: files.find('**/{test,tests,spec,features}/**/*.rb').length === 0,
    hasMembers: true,
    adapt: ({ words: [program = ''], written }) =>
      `${program !== 'bundle' && PROGRAMS.test(program) ? exec : ''}${written.join(' ')}`,
  };
}
