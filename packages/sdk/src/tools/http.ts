import { concealer, type JsonObject, type Tool, type ToolContext, ToolError } from '@trunkline/conversation';
import type { ParsedHttpTool } from '../tool-config.ts';
import { checkerOf } from './json-schema.ts';

const MAX_RESULT_BYTES = 64 * 1024;
/** With these, no byte of the request has left. */
const NOT_SENT = /^(ECONNREFUSED|ENOTFOUND|EAI_AGAIN|E(HOST|NET)UNREACH|UND_ERR_CONNECT_TIMEOUT)$|CERT|^ERR_(TLS|SSL)/;
/** A proxy says these when it has lost the service, which may have acted. */
const LOST_BEHIND_PROXY = [502, 504];

/** Names the cause by its code alone, since a message may hold the address. */
export function networkError(error: unknown): ToolError {
  const code = String(Object(Object(error).cause).code ?? 'no answer');
  return NOT_SENT.test(code)
    ? new ToolError(`The service cannot be reached (${code}).`)
    : new ToolError(`The connection to the service broke (${code}).`, { outcome: 'unknown' });
}

async function readStart(response: Response): Promise<string> {
  const chunks: Uint8Array[] = [];
  let length = 0;
  for await (const chunk of response.body ?? []) {
    chunks.push(chunk);
    length += chunk.length;
    if (length > MAX_RESULT_BYTES) break;
  }
  return new TextDecoder().decode(Buffer.concat(chunks));
}

function asResult(text: string): unknown {
  try {
    // A bare number stays text: it may be a reference too long for a double.
    return /^\s*[[{"]/.test(text) ? JSON.parse(text) : text;
  } catch {
    return text;
  }
}

async function post({ url, headers }: ParsedHttpTool, input: JsonObject, context: ToolContext): Promise<unknown> {
  const { idempotencyKey, call, secrets, signal } = context;
  const all = new Headers({
    'content-type': 'application/json',
    'idempotency-key': idempotencyKey,
    'trunkline-call-id': call.id,
    'trunkline-caller': call.from.replace(/[^ -~]/g, ''),
  });
  for (const [name, value] of Object.entries(headers)) all.set(name, value);
  // A redirect is not followed, since it would carry the headers and the secrets to another address.
  const request = { method: 'POST', headers: all, body: JSON.stringify({ ...input, ...secrets }), signal };
  const [{ ok, status }, answer] = await fetch(url, { ...request, redirect: 'manual' })
    .then(async (response) => [response, await readStart(response)] as const)
    .catch((error) => Promise.reject(networkError(error)));
  const text = concealer({ url, fields: headers })(answer, ok ? 'result' : 'failure');
  if (ok) return asResult(text);
  throw new ToolError(`HTTP ${status}: ${text}`, { outcome: LOST_BEHIND_PROXY.includes(status) ? 'unknown' : 'error' });
}

export function httpTool(name: string, config: ParsedHttpTool): Tool {
  const { description, parameters, timeoutMs, filler, secretDigits } = config;
  return {
    ...{ name, description, parameters, timeoutMs, filler, secretDigits },
    problemWith: checkerOf(parameters),
    run: (input, context) => post(config, input, context),
  };
}
