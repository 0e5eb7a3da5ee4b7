// Adding a task, and editing one. What is typed is a draft until it has been accepted.
import type { ComponentChildren, VNode } from 'preact';
import { useId } from 'preact/hooks';
import { taskNode } from '../../../../lib/domain/ids.ts';
import type { Action } from '../../actions.ts';
import type { TaskForm } from '../../node-page.ts';
import { aboutAction, useAction, useLive } from '../client.ts';
import { Problem } from '../components.tsx';
import { useDraft } from '../stored.ts';
import { Refused } from './modal.tsx';

type FormValues = Partial<TaskForm['fields'] & { id: string }>;
type FieldName = keyof FormValues;

const FIELDS: Record<FieldName, { label: string; hint?: string; rows?: number }> = {
  id: { label: 'Id', hint: 'a short name, such as login-form' },
  title: { label: 'Title' },
  spec: { label: 'Spec', hint: 'what to do, and how to tell that it is done', rows: 6 },
  needs: { label: 'Needs', hint: 'a task on each line', rows: 1 },
  scope: { label: 'Scope', hint: 'a path or glob on each line', rows: 1 },
  check: { label: 'Check', hint: 'a command that is its last gate', rows: 1 },
  mode: { label: 'Mode' },
};

const MODES = { auto: 'auto: Fleet runs it', 'auto+': 'auto+: Fleet runs it first', manual: 'manual: for a person' };
const NEW_TASK: FormValues = { id: '', title: '', spec: '', needs: '', scope: '', check: '', mode: 'auto' };

const entriesOf = (values: FormValues): [FieldName, string][] => Object.entries(values) as [FieldName, string][];
const linesOf = (text?: string): string[] | undefined => text?.split('\n').flatMap((line) => line.trim() || []);
const withLists = ({ needs, scope, ...same }: FormValues): Extract<Action, { type: 'task_add' }>['fields'] => ({
  ...same,
  needs: linesOf(needs),
  scope: linesOf(scope),
});

export function AddTask({ epic, close }: { epic: string; close: () => void }): VNode {
  const [values, setValues] = useDraft(`new task ${epic}`, NEW_TASK);
  const { id = '', ...given }: FormValues = Object.fromEntries(entriesOf(values).filter(([, text]) => text.trim()));
  return (
    <Form
      verb="Add the task"
      action={{ type: 'task_add', epic, task: id.trim(), fields: withLists(given) }}
      isReady={id !== ''}
      values={values}
      set={(name, text) => setValues({ ...values, [name]: text })}
      end={() => (setValues(undefined), close())}
    />
  );
}

/** Only what the user has changed, and the version of the task that they began from. */
interface EditDraft {
  digest: string;
  edits: FormValues;
}

export const useEditDraft = (id: string): ReturnType<typeof useDraft<EditDraft | null>> =>
  useDraft<EditDraft | null>(`edit ${id}`, null);

export function EditTask({ epic, task, close }: { epic: string; task: string; close: () => void }): VNode {
  const id = taskNode(epic, task);
  const { data: now, failure } = useLive<TaskForm>('fields', { id });
  const [draft, setDraft] = useEditDraft(id);
  if (!now) return <Problem failure={failure} />;
  const { digest, edits } = draft ?? { digest: now.digest, edits: {} };
  const current: FormValues = now.fields;
  const changed = entriesOf(edits).filter(([name, text]) => text !== current[name]);
  const isOutdated = digest !== now.digest && changed.length > 0;
  return (
    <Form
      verb="Save"
      action={{ type: 'task_edit', epic, task, digest, fields: withLists(Object.fromEntries(changed)) }}
      isReady={changed.length > 0 && !isOutdated}
      values={{ ...current, ...edits }}
      set={(name, text) => setDraft({ digest, edits: { ...edits, [name]: text } })}
      end={() => (setDraft(undefined), close())}
    >
      {isOutdated && (
        <div class="notice yours stack" role="alert">
          <p>This task has been changed since you began to edit it. Saving would replace what it says now:</p>
          {changed.map(([name]) => (
            <pre key={name} class="inset">{`${FIELDS[name].label}: ${current[name]}`}</pre>
          ))}
          <button type="button" class="button" onClick={() => setDraft({ digest: now.digest, edits })}>
            Keep my edits
          </button>
        </div>
      )}
    </Form>
  );
}

interface FormProps {
  verb: string;
  action: Action;
  isReady: boolean;
  values: FormValues;
  set: (name: FieldName, text: string) => void;
  /** Forgets the draft. */
  end: () => void;
  children?: ComponentChildren;
}

function Form({ verb, action, isReady, values, set, end, children }: FormProps): VNode {
  const { act, busy } = useAction();
  const about = aboutAction(action, verb);
  function submit(event: Event): void {
    event.preventDefault();
    if (isReady && !busy) void act(action, about).then((accepted) => accepted && end());
  }
  return (
    <form class="stack" onSubmit={submit}>
      {(Object.keys(FIELDS) as FieldName[]).map(
        (name) => name in values && <Field key={name} name={name} value={values[name]} set={set} busy={busy} />,
      )}
      {children}
      <Refused about={about} />
      <div class="buttons">
        <button class="button primary" disabled={!isReady || busy}>
          {verb}
        </button>
        <button type="button" class="button" disabled={busy} onClick={end}>
          Discard
        </button>
      </div>
    </form>
  );
}

function Field({
  name,
  value,
  set,
  busy,
}: {
  name: FieldName;
  value?: string;
  busy: boolean;
  set: FormProps['set'];
}): VNode {
  const { label, hint, rows } = FIELDS[name];
  const id = useId();
  const onInput = ({ currentTarget }: { currentTarget: { value: string } }): void => set(name, currentTarget.value);
  const box = { id, value, onInput, 'aria-describedby': hint && `${id}-hint` };
  return (
    <div class="field" data-name={name}>
      <p>
        <label for={id}>{label}</label>{' '}
        <small class="quiet" id={`${id}-hint`}>
          {hint}
        </small>
      </p>
      {name === 'mode' ? (
        <select {...box} disabled={busy}>
          {Object.entries(MODES).map(([mode, words]) => (
            <option value={mode}>{words}</option>
          ))}
        </select>
      ) : rows ? (
        <textarea {...box} rows={rows} readOnly={busy} />
      ) : (
        <input {...box} readOnly={busy} />
      )}
    </div>
  );
}
