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

/** The time that a Retry-After header names, in seconds or as a date. */
export function retryTime(header?: string | null): number | undefined {
  if (!header) return undefined;
  return (/^[\d.]+$/.test(header) ? Date.now() + Number(header) * 1000 : Date.parse(header)) || undefined;
}

async function resetOf(response: Response): Promise<number | undefined> {
  const time = retryTime(response.headers.get('retry-after'));
  if (time) return time;
  // A ChatGPT plan names its reset in the body.
  const seconds = /"resets_at":\s*(\d+)/.exec(await response.clone().text())?.[1];
  return seconds ? Number(seconds) * 1000 : undefined;
}
