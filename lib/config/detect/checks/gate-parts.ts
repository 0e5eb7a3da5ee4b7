// Turns the commands of CI, and those that are usual for each project, into parts of gates.
import { posix } from 'node:path';
import { parseShell, UNKNOWN } from '../../../protection/gates/shell.ts';
import { shellWord } from '../../../text/shell-quote.ts';
import { CI_ONLY } from '../ci/ci-job.ts';
import { type ReadCiCommand, textOfCommand } from '../ci/read-ci.ts';
import { type CommandLine, commandLine, type GateKey, GATES, inFolder } from '../project-commands.ts';
import type { ProjectFiles } from '../project-files.ts';
import { type FoundProject, isSideFolder, projectOf } from '../projects.ts';
import { effectOf, failingForm } from './known-programs.ts';
import { type CommandReading, readCommand, type StartedProgram, unwrapped } from './read-command.ts';

export interface GatePart extends Pick<CommandReading, 'started' | 'mentions'> {
  gate: GateKey;
  command: string;
  /** The projects that it checks. */
  projects: FoundProject[];
  /** Those of CI that it sets. */
  variables?: string[];
  /** The file of CI that it is from. */
  source?: string;
}

/** Variables that are about CI itself, or that name what a sandbox does not have. */
const CI_VARIABLE =
  /^(?:CI|TERM|PATH|HOME|TOXENV|(?:CI|GIT|GITHUB|GH|ACTIONS|DOCKER|PIP|UV|POETRY|TOX|CIBW|TWINE|CODECOV|COVERALLS|SONAR)_\w*)$|TOKEN|SECRET|PASSWORD|COLOR|CACHE|VERSION|_HOME$|^(?:MAVEN|GRADLE)_\w*OPTS$/i;

const isKnown = (text: string): boolean => !text.includes(CI_ONLY) && !text.includes(UNKNOWN);

export class GateParts {
  constructor(
    private readonly top: ProjectFiles,
    private readonly projects: FoundProject[],
  ) {}

  /** `notCopied` may be checks, but cannot be made gates. */
  fromCi(commands: ReadCiCommand[]): { copied: GatePart[]; notCopied: ReadCiCommand[] } {
    const copied: GatePart[] = [];
    const notCopied: ReadCiCommand[] = [];
    for (const command of commands) {
      const lacksData = isCoverageReport(command.words) && !copied.some(recordsCoverage);
      const parts = lacksData ? undefined : this.copy(command);
      if (parts) copied.push(...parts);
      else notCopied.push(command);
    }
    return { copied, notCopied };
  }

  private copy(command: ReadCiCommand): GatePart[] | undefined {
    const { reading, folder, source, env, input } = command;
    const { gate, started, mentions, writes, names } = reading;
    // Such a folder is one that CI makes, as for a CMake build.
    if (!this.top.tracks(folder || '.') && folder !== '') return [];
    const isMeantToCheck =
      command.isBeforeDiff ||
      names.some(isCheckName) ||
      (names.length === 0 && started.some(({ effect }) => effect.kind === 'write' && effect.lints));
    const derived = this.checkingForms(reading, isMeantToCheck).map((part) => ({ ...part, source }));
    if (!gate || (writes && gate === 'lint')) {
      const isUnknown =
        effectOf(unwrapped(command.words)).kind === 'unknown' ||
        (names.length > 0 && started.some(({ effect }) => effect.kind === 'unknown'));
      return derived.length === 0 && isUnknown && !writes && !/^(?:\[|test|)$/.test(command.words[0] ?? '')
        ? undefined
        : derived;
    }

    const projects = this.projectsOf(started);
    if (gate === 'test' && projects.length > 0 && projects.every(({ lacksTests }) => lacksTests)) return derived;
    const adapted = this.adapt(command, folder, projects);
    if (adapted === undefined) return derived;
    if (!isKnown(textOfCommand(command)) || isSideFolder(folder)) return undefined;
    const variables = Object.entries(env)
      .filter(
        ([name, value]) =>
          /^[A-Za-z_]\w*$/.test(name) && !CI_VARIABLE.test(name) && isKnown(value) && /^[^$\n]+$/.test(value),
      )
      .map(([name, value]) => `${name}=${shellWord(value)}`);
    const text = [...(input ? [input, '|'] : []), ...variables, adapted].join(' ');
    return [{ gate, command: inFolder(folder, text), projects, started, mentions, variables, source }, ...derived];
  }

  /** A project's usual commands, without those that would publish, check nothing, or write where they should check. */
  async usual(project: FoundProject): Promise<GatePart[]> {
    const parts: GatePart[] = [];
    for (const gate of GATES) {
      for (const text of gate === 'test' && project.lacksTests ? [] : (project.gates[gate] ?? [])) {
        if (!text) continue;
        const last = parseShell(text).findLast((statement) => statement.kind === 'command');
        const words = last?.words.filter((word) => !/^\w+=/.test(word)) ?? [];
        const reading = await readCommand(this.top.asTree(), text, words, project.folder);
        const { started, mentions, releases, writes } = reading;
        if (releases) continue;
        const own = {
          gate,
          command: inFolder(project.folder, text),
          projects: [project, ...this.projectsOf(started)],
          started,
          mentions,
        };
        const isIdle = started.every(({ effect }) => effect.kind === 'nothing' || effect.kind === 'report');
        if (gate === 'lint_fix') parts.push(...(writes || (!isIdle && /fix/.test(text)) ? [own] : []));
        else if (gate === 'lint' && writes) parts.push({ ...own, gate: 'lint_fix' });
        else if (reading.gate !== undefined || !isIdle) parts.push(own);
        if (gate !== 'lint_fix') parts.push(...this.checkingForms(reading, gate === 'lint'));
      }
    }
    return parts;
  }

  /** The formatters that `checks` run and `fixers` do not, made to write. */
  missingFixers(checks: GatePart[], fixers: GatePart[]): GatePart[] {
    const toolOf = ({ words, folder }: StartedProgram): string =>
      `${folder} ${words[0]} ${/^f(?:mt|ormat)$/.test(words[1] ?? '')}`;
    const present = new Set(fixers.flatMap(({ started }) => started.map(toolOf)));
    return checks
      .flatMap(({ started }) => started)
      .flatMap((program) =>
        program.effect.kind === 'check' && !present.has(toolOf(program))
          ? this.direct('lint_fix', program, program.effect.fixer)
          : [],
      );
  }

  /** Checks in place of the programs that only print. With `ofWriters`, also in place of a command that writes. */
  private checkingForms({ started, writes, gate }: CommandReading, ofWriters: boolean): GatePart[] {
    const replacesAll = ofWriters && writes && gate !== 'test' && gate !== 'build';
    return started.flatMap((program) => {
      const { effect, words } = program;
      if (effect.kind === 'report' || (effect.kind === 'write' && ofWriters))
        return this.direct('lint', program, effect.check);
      return effect.kind === 'check' && replacesAll ? this.direct(effect.gate, program, words) : [];
    });
  }

  /** A part that runs one program itself, without the script that it was found in. */
  private direct(gate: GateKey, { folder }: StartedProgram, words: string[] | undefined): GatePart[] {
    if (!words?.every(isKnown)) return [];
    const started = [{ words, folder, effect: effectOf(words) }];
    const projects = this.projectsOf(started);
    const text = this.adapt(commandLine(words), folder, projects);
    if (text === undefined) return [];
    return [{ gate, command: inFolder(folder, failingForm(words, text)), projects, started, mentions: words }];
  }

  projectsOf(started: StartedProgram[]): FoundProject[] {
    return [...new Set(started.flatMap((program) => projectOf(program, this.projects) ?? []))];
  }

  private adapt(command: CommandLine, folder: string, projects: FoundProject[]): string | undefined {
    const project =
      projectOf({ words: unwrapped(command.words), folder }, projects) ?? projects.find(({ adapt }) => adapt);
    if (!project?.adapt) return command.written.join(' ');
    return project.adapt(command, posix.relative(`/${folder}`, `/${project.folder}`));
  }
}

const isCoverageReport = (words: string[]): boolean =>
  /^coverage report .*--fail-under/.test(unwrapped(words).join(' '));
const recordsCoverage = ({ started }: GatePart): boolean =>
  started.some(({ words }) => /^coverage run | --cov\b/.test(words.join(' ')));

const isCheckName = (name: string): boolean => /lint|check/.test(name) && !/fix/.test(name);
