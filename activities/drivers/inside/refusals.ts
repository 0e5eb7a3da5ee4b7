// This folder runs inside an agent's program, where it is mounted alone: it can import only Node's own modules.

export interface Refusal {
  status: number;
  /** Epoch milliseconds. */
  resetsAt?: number;
}

const MODEL_CALL = /\/(?:completions|messages|responses|converse-stream)$|:streamGenerateContent$/;

/**
 * opencode and pi say that a model call failed, but not with which status or until when, so this reads the response.
 * The listener hears of every model call: with nothing, unless the server refused it.
 */
export function watchModelCalls(listener: (refusal?: Refusal) => void): void {
  const original = globalThis.fetch;
  const watched: typeof fetch = async (input, init) => {
    const url = input instanceof Request ? input.url : String(input);
    if (!MODEL_CALL.test(url.replace(/\?.*/, ''))) return original(input, init);
    listener();
    const response = await original(input, init);
    if (!response.ok) listener({ status: response.status, resetsAt: await resetOf(response) });
    return response;
  };
  globalThis.fetch = Object.assign(watched, original);
}

export async function resetOf(response: Response): Promise<number | undefined> {
  const after = response.headers.get('retry-after');
  if (after) return (/^[\d.]+$/.test(after) ? Date.now() + Number(after) * 1000 : Date.parse(after)) || undefined;
  // A ChatGPT plan names its reset in the body.
  const seconds = /"resets_at":\s*(\d+)/.exec(await response.clone().text())?.[1];
  return seconds ? Number(seconds) * 1000 : undefined;
}
