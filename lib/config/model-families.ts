import type { AgentOptions } from '../agents/driver.ts';

const FAMILIES = Object.entries({
  anthropic: /\b(?:claude|sonnet|opus|haiku)\b/,
  openai: /\b(?:gpt-(?:\d|oss)|gpt$|chatgpt|codex)|^o[134]\b/,
  google: /\b(?:gemini|gemma)/,
  meta: /\b(?:code)?llama/,
  mistral: /\b(?:mistral|mixtral|codestral|devstral|magistral)\b/,
  deepseek: /\bdeepseek/,
  alibaba: /\b(?:qwen|qwq)/,
  xai: /\bgrok\b/,
  moonshot: /\bkimi\b/,
  zhipu: /\bglm\b/,
});

const CHOOSES_MODEL = /^(?:-m|--model|--oss|--profile|--settings)\b|\bmodel\w*=/;

/**
 * Who made an agent's model, where that is certain. A guess could count one family as two at the epic gate.
 *
 * @param driverFamily The family of the driver's default model.
 */
export function familyOf(
  { model, family, command = [], args }: AgentOptions,
  driverFamily: string | undefined,
): string | undefined {
  if (family !== undefined) {
    const name = family.toLowerCase();
    return (/^[a-z]+$/.test(name) ? familyOfModel(name) : undefined) ?? name;
  }
  if (model !== undefined) return familyOfModel(model);
  return [...command, ...args].some((word) => CHOOSES_MODEL.test(word)) ? undefined : driverFamily;
}

/** The provider before the slash says nothing: many serve the models of others. */
export function familyOfModel(model: string): string | undefined {
  const name = model.slice(model.lastIndexOf('/') + 1).toLowerCase();
  const matches = FAMILIES.filter(([, pattern]) => pattern.test(name));
  return matches.length === 1 ? matches[0]?.[0] : undefined;
}
