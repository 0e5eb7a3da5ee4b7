// An `inside` folder runs within an agent's program, in the sandbox. It can import only this one and Node's modules.

export interface HttpFailure {
  status: number;
  /** The start of the response. */
  body: string;
  /** Epoch milliseconds. */
  resetsAt?: number;
}

const BODY_LENGTH = 1000;
const MODEL_CALL = /\/(?:completions|messages|responses|converse-stream)$|:streamGenerateContent$/;

/**
 * opencode and pi say that a model call failed, but not with which status or until when, so this reads the response.
 * The listener is called with no argument when a model call starts, and with the failure if the server refuses it.
 */
export function watchModelCalls(listener: (failure?: HttpFailure) => void): void {
  const original = globalThis.fetch;
  const watched: typeof fetch = async (input, init) => {
    const url = input instanceof Request ? input.url : String(input);
    if (!MODEL_CALL.test(url.replace(/\?.*/, ''))) return original(input, init);
    listener();
    const response = await original(input, init);
    if (!response.ok) listener(await failureOf(response));
    return response;
  };
  globalThis.fetch = Object.assign(watched, original);
}

/** The time that a Retry-After header names, in seconds or as a date. */
export function retryTime(header?: string | null): number | undefined {
  if (!header) return undefined;
  return (/^[\d.]+$/.test(header) ? Date.now() + Number(header) * 1000 : Date.parse(header)) || undefined;
}

async function failureOf(response: Response): Promise<HttpFailure> {
  const body = await response.clone().text();
  // A ChatGPT plan names its reset in the body.
  const seconds = /"resets_at":\s*(\d+)/.exec(body)?.[1];
  const resetsAt = retryTime(response.headers.get('retry-after')) ?? (seconds ? Number(seconds) * 1000 : undefined);
  return { status: response.status, body: body.slice(0, BODY_LENGTH), resetsAt };
}
