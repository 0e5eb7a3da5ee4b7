// Finds the projects of a repository: at its top, and in folders such as `web/` and `api/`.
import type { ShellInvocation } from '../../protection/gates/command-walker.ts';
import { folderOf, inside, nameOf } from '../../protection/paths.ts';
import { isLockfile, isManifest } from '../../workspace/setup/manifest-files.ts';
import { cmakeCommands } from './kinds/cmake.ts';
import { cargoCommands, goCommands, makeCommands } from './kinds/compiled.ts';
import { dotnetCommands } from './kinds/dotnet.ts';
import { gradleCommands, mavenCommands } from './kinds/jvm.ts';
import { nodeCommands } from './kinds/node.ts';
import { pythonCommands } from './kinds/python.ts';
import { rubyCommands } from './kinds/ruby.ts';
import type { Detector, ProjectCommands } from './project-commands.ts';
import { contains, type ProjectFiles } from './project-files.ts';

export interface FoundProject extends ProjectCommands {
  folder: string;
}

const DETECTORS: Detector[] = [
  nodeCommands,
  pythonCommands,
  cargoCommands,
  goCommands,
  rubyCommands,
  mavenCommands,
  gradleCommands,
  dotnetCommands,
  cmakeCommands,
];
/** Folders whose manifests are not those of the product. */
const SIDE_FOLDER =
  /(?:^|\/)(?:[._][^/]*|docs?|website|examples?|samples?|demos?|templates?|bench\w*|fuzz\w*|extern\w*|deps)(?:\/|$)/i;
const TEST_FOLDER = /(?:^|\/)(?:tests?|spec)(?:\/|$)/i;

export const isSideFolder = (folder: string): boolean => SIDE_FOLDER.test(folder);
const hasTests = ({ gates, lacksTests }: ProjectCommands): boolean => !lacksTests && (gates.test ?? []).some(Boolean);

export function findProjects(top: ProjectFiles, ci: ShellInvocation[]): FoundProject[] {
  const manifests = top
    .find('*/*', '*/*/*')
    .filter(
      (path) =>
        /(?:\.\w\wproj|\.slnx?)$/.test(path) ||
        ((isManifest(path) || path.endsWith('/CMakeLists.txt')) && !TEST_FOLDER.test(path)),
    );
  const folders = [...new Set(manifests.map(folderOf))].filter((folder) => !isSideFolder(folder)).sort();
  const found: FoundProject[] = [];
  for (const folder of ['', ...folders]) {
    const files = top.at(folder);
    const isSeparate =
      files.find('*').some(isLockfile) && !files.has('go.mod', 'gradle.lockfile') && files.find('*.*proj').length === 0;
    for (const detect of DETECTORS) {
      const commands = detect(files, ci);
      if (!commands) continue;
      const project = { ...commands, folder };
      const isMember = found.some(
        (outer) => outer.programs === project.programs && outer.hasMembers && contains(outer.folder, folder),
      );
      if (isSeparate || !isMember) found.push(project);
    }
  }
  // A second way to build the same code, or a binding that CI leaves alone, would only be one more setup that can fail.
  const used = new Set(ci.flatMap((command) => projectOf(command, found) ?? []));
  const isCovered = (project: FoundProject): boolean =>
    found.some(
      (other, at) =>
        other !== project &&
        other.folder === '' &&
        hasTests(other) &&
        (used.size > 0
          ? used.has(other) && (project.folder !== '' || isBuildSystem(project))
          : isBuildSystem(project) && project.folder === '' && at < found.indexOf(project)),
    );
  const projects = found.filter((project) => used.has(project) || !isCovered(project));
  // Beside another kind's tests, a Makefile mostly wraps the same commands, often with steps that need the network.
  const make = projects.some(hasTests) ? undefined : makeCommands(top);
  return make ? [...projects, { ...make, folder: '' }] : projects;
}

const isBuildSystem = ({ kind }: FoundProject): boolean => ['maven', 'gradle', 'cmake'].includes(kind);

/** The project that a program works on: the one that its arguments name, or else the one that it runs in. */
export function projectOf({ words, folder }: ShellInvocation, projects: FoundProject[]): FoundProject | undefined {
  const ofKind = projects.filter(({ programs }) => programs.test(nameOf(words[0] ?? '')));
  const paths = words.flatMap((word) => inside(folder, word.replace(/^-[^=]*=/, '')));
  return (
    ofKind.findLast(
      (project) => project.folder.length > folder.length && paths.some((path) => contains(project.folder, path)),
    ) ??
    ofKind.findLast((project) => contains(project.folder, folder)) ??
    (ofKind.length === 1 ? ofKind[0] : undefined)
  );
}
