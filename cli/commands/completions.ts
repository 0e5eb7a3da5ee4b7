// Tab completion. The shells' scripts know no command: they ask `fleet __complete`, which reads the program itself.
import type { Argument, Command, Option } from 'commander';
import { findEpic } from '../../lib/client/lookup.ts';
import { taskNode } from '../../lib/domain/ids.ts';
import { hasEnded, isClosed } from '../../lib/domain/records.ts';
import { isSettled } from '../../lib/domain/task/task.ts';
import { CliContext } from '../context.ts';
import { print } from '../output.ts';

/** The answer that has a shell complete a path in its own way. Any other is lines of a word, a tab and a description. */
const PATH = ':path';

const SCRIPTS = {
  bash: `# In ~/.bashrc: eval "$(fleet completions bash)"
_fleet() {
  local word rest
  COMPREPLY=()
  while IFS=$'\\t' read -r word rest; do
    if [ "$word" = ${PATH} ]; then compopt -o default; else COMPREPLY+=("$word"); fi
  done < <(fleet __complete -- "\${COMP_WORDS[@]:1:COMP_CWORD}" 2>/dev/null)
}
complete -F _fleet fleet`,
  zsh: `# In ~/.zshrc, after compinit: eval "$(fleet completions zsh)"
_fleet() {
  local -a found=(\${(f)"$(fleet __complete -- "\${(@Q)words[2,CURRENT]}" 2>/dev/null)"})
  if [[ $found[1] == ${PATH} ]]; then _files; else found=("\${(@)found/$'\\t'/:}"); _describe fleet found; fi
}
compdef _fleet fleet`,
  fish: `# In ~/.config/fish/config.fish: fleet completions fish | source
function __fleet_complete
  set -l word (commandline -ct)
  set -l found (fleet __complete -- (commandline -opc)[2..-1] "$word" 2>/dev/null)
  if test "$found[1]" = ${PATH}; __fish_complete_path "$word"; else; string join \\n -- $found; end
end
complete -c fleet -f -a '(__fleet_complete)'`,
};

type Completion = [word: string, description: string];

/** How far a command line has come. */
interface CursorPosition {
  command: Command;
  operands: string[];
  /** The option whose value is next. */
  option?: Option;
  root?: string;
}

export function completions(_: CliContext, shell: keyof typeof SCRIPTS): void {
  print(SCRIPTS[shell]);
}

/** What the scripts call at each Tab, with the words before the cursor and the one under it. */
export async function complete(_: CliContext, words: string[], _options: object, command: Command): Promise<void> {
  print((await candidatesFor(command.parent ?? command, words)).join('\n'));
}

export async function candidatesFor(program: Command, words: string[]): Promise<string[]> {
  const prefix = words.at(-1) ?? '';
  const { command, operands, option, root } = positionAfter(program, words.slice(0, -1));
  const matching = (candidates: Completion[]): string[] =>
    candidates.filter(([word]) => word.startsWith(prefix)).map((candidate) => candidate.join('\t').trimEnd());

  const help = command.createHelp();
  if (prefix.startsWith('-'))
    return matching([...help.visibleOptions(command), ...optionsOf(command.parent)].map(describeOption));
  if (!option && command.commands.length > 0)
    return matching(help.visibleCommands(command).map((each) => [each.name(), each.description()]));

  const wanted: Option | Argument | undefined = option ?? command.registeredArguments[operands.length];
  if (wanted?.argChoices) return matching(wanted.argChoices.map((choice) => [choice, '']));
  const kind = (option ? /[<[](\w+)/.exec(option.flags)?.[1] : wanted?.name()) ?? '';
  if (['file', 'dir', 'charter'].includes(kind)) return [PATH];

  const context = new CliContext({ root });
  try {
    return matching(namesOf(kind, context, operands[0] ?? ''));
  } finally {
    await context.close();
  }
}

function positionAfter(program: Command, words: string[]): CursorPosition {
  const at: CursorPosition = { command: program, operands: [] };
  for (const word of words) {
    const { command, option } = at;
    const inner = command.commands.find((each) => each.name() === word);
    if (/^-./.test(word)) at.option = optionsOf(command).find(({ long, required }) => long === word && required);
    // bash makes three words of --root=DIR.
    else if (word === '=') continue;
    else if (option) {
      if (option.long === '--root') at.root = word;
      if (!option.variadic) at.option = undefined;
    } else if (inner) at.command = inner;
    else at.operands.push(word);
  }
  return at;
}

const optionsOf = (command: Command | null): Option[] =>
  command ? [...command.options, ...optionsOf(command.parent)] : [];

const describeOption = ({ long = '', description }: Option): Completion => [long, description];

/** Only ids and states are offered. Titles are anyone's text, and stay out of the shell. */
function namesOf(kind: string, context: CliContext, epic: string): Completion[] {
  const named = ({ id, state }: { id: string; state: string }): Completion => [id, state];
  if (!['epic', 'task', 'check', 'node', 'parent'].includes(kind)) return [];
  const { journal } = context;
  if (kind === 'epic') return journal.epics().map(named);
  if (kind === 'check') return (findEpic(journal, epic)?.checks ?? []).map(({ id, now = '' }) => [id, now]);
  if (kind === 'task') return journal.list('task', findEpic(journal, epic)?.instanceId ?? '').map(named);
  const tasks = journal
    .epics()
    .filter(({ state }) => !isClosed(state))
    .flatMap(({ id, instanceId }) =>
      journal
        .list('task', instanceId)
        .flatMap((task) => (isSettled(task) ? [] : { ...task, id: taskNode(id, task.id) })),
    );
  return [...journal.list('node').filter(({ state }) => !hasEnded(state)), ...tasks].map(named);
}
