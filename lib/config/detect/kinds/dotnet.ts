import { argument, chain, type ProjectCommands } from '../project-commands.ts';
import type { ProjectFiles } from '../project-files.ts';

const PROGRAMS = /^dotnet$/;
const TEST_PROJECT = /Microsoft\.NET\.Test\.Sdk|MSTest|xunit|TUnit|<IsTestProject>\s*true/i;

export function dotnetCommands(files: ProjectFiles): ProjectCommands | undefined {
  const solutions = files.find('*.{sln,slnx}');
  const entries = [...solutions.sort((a, b) => a.length - b.length), ...files.find('*.{cs,fs,vb}proj')];
  if (entries[0] === undefined) return undefined;
  // With more than one in the folder, dotnet asks which is meant.
  const target = entries.length > 1 ? ` ${argument(entries[0])}` : '';
  const hasTests = files.find('**/*.{csproj,fsproj,vbproj,props}').some((path) => TEST_PROJECT.test(files.text(path)));
  const locked = files.find('**/packages.lock.json').length > 0;
  return {
    kind: 'dotnet',
    programs: PROGRAMS,
    setup: chain([files.has('.config/dotnet-tools.json') && 'dotnet tool restore', `dotnet restore${target}`]),
    relock: locked ? `dotnet restore${target} --use-lock-file` : undefined,
    gates: { build: [`dotnet build${target} --no-restore`], test: [`dotnet test${target} --no-restore`] },
    lacksTests: !hasTests,
    hasMembers: solutions.length > 0,
    adapt({ words: [program, verb = ''], written }) {
      if (program !== 'dotnet' || !/^(?:build|test|format)$/.test(verb)) return written.join(' ');
      // With --no-build and no build before it, `dotnet test` can pass having run nothing.
      const rest = written.filter((word) => !/^--no-(?:build|restore)$/.test(word));
      return rest.toSpliced(rest.includes('--') ? rest.indexOf('--') : rest.length, 0, '--no-restore').join(' ');
    },
  };
}
