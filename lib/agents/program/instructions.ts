// Each program reads only some of the files in which a repository instructs agents. This gives it the others.
// It is shell code that runs in the sandbox, so the host never opens a path that an agent controls.

/** What a program finds by itself, and where it takes more. The last two are shell words. */
export interface InstructionSources {
  /** It reads the first of these that exists. */
  readsFirstOf: string[];
  /** Files that it reads in any case. */
  readsAlways?: string[];
  /** A file written for this program alone, which it leaves out as Fleet runs it. */
  ownFile?: string;
  /** The repository's skill folders that it reads. */
  readsSkillsIn: string[];
  /** The file of personal instructions that it reads. */
  personalFile: string;
  /** The folder of personal skills that it reads. */
  personalSkills: string;
}

const ROOT_FILES = ['AGENTS.md', 'CLAUDE.md', '.claude/CLAUDE.md'];
const SKILL_FOLDERS = [
  '.agents/skills',
  '.claude/skills',
  '.codex/skills',
  '.gemini/skills',
  '.github/skills',
  '.opencode/skills',
  '.opencode/skill',
  '.pi/skills',
  '.qwen/skills',
];
const NESTED_FILES = `'*/AGENTS.md' '*/CLAUDE.md' '.claude/rules/*.md' ':!.claude/CLAUDE.md'`;
const MAX_NESTED = 200;

/** The shell commands that write what the program would miss into its private home. */
export function shareInstructions(sources: InstructionSources): string {
  const { readsFirstOf, readsAlways = [], ownFile, readsSkillsIn, personalFile, personalSkills } = sources;
  const others = (all: string[], read: string[]): string => all.filter((path) => !read.includes(path)).join(' ');
  return `f=${personalFile}; skills=${personalSkills}
rm -rf "$f" "$skills"; mkdir -p "\${f%/*}" "$skills"
given=
for name in ${readsFirstOf.join(' ')}; do if [ -f "$name" ]; then given=$name; break; fi; done
for name in ${ownFile ?? ''} ${others(ROOT_FILES, readsAlways)}; do
  [ -f "$name" ] && [ -r "$name" ] || continue
  for other in $given; do if cmp -s "$name" "$other"; then continue 2; fi; done
  given="$given $name"
  printf '# Instructions from %s\\n\\n' "$name"; cat "$name"; printf '\\n\\n'
done >"$f"
nested=$(git -c core.quotePath=false ls-files -- ${NESTED_FILES} ${ownFile ? `'*/${ownFile}'` : ''} 2>/dev/null | head -n ${MAX_NESTED})
[ -z "$nested" ] || printf '%s\\n%s\\n' 'These files hold more instructions. Read one before you work on what it covers:' "$nested" >>"$f"
for folder in ${others(SKILL_FOLDERS, readsSkillsIn)}; do
  for skill in "$folder"/*; do
    name=\${skill##*/}
    for other in "$skills" ${readsSkillsIn.join(' ')}; do if [ -e "$other/$name" ]; then continue 2; fi; done
    [ ! -d "$skill" ] || ln -s "$PWD/$skill" "$skills/$name"
  done
done`;
}
