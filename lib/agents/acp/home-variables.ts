import { readFileSync, statSync } from 'node:fs';
import { parseEnv } from 'node:util';

export interface HomeVariables {
  env: NodeJS.ProcessEnv;
  /** The variable's name, or the file that sets it. */
  sourceOf: (name: string) => string;
}

/** Gemini CLI and Qwen Code fill unset variables from a `.env` file of the user's, the first of these that exists. */
export function withHomeVariables(userEnv: NodeJS.ProcessEnv, files: string[]): HomeVariables {
  const file = files.find((path) => statSync(path, { throwIfNoEntry: false })?.isFile());
  const saved = file ? (parseEnv(readFileSync(file, 'utf8')) as NodeJS.ProcessEnv) : {};
  return {
    env: { ...saved, ...userEnv },
    sourceOf: (name) => (file && saved[name] && !userEnv[name] ? file : name),
  };
}
