import { StringDecoder } from 'node:string_decoder';
import { createParser } from 'eventsource-parser';
import { Agent, type Dispatcher } from 'undici';
import { type Endpoint, MAX_REFUSAL_LENGTH } from './endpoint.ts';
import { sharedSecureContext } from './tls.ts';

const KEEP_ALIVE_MS = 60_000;
const MAX_RESPONSE_BYTES = 16 * 2 ** 20;
/** A request takes a small part of a turn, so a few calls can share each pre-warmed connection. */
const CALLS_PER_CONNECTION = 4;

/**
 * All calls of the process share one connection pool for each origin. These timeouts are only a backstop, since
 * failover sets much shorter ones.
 */
const pools = new Agent({
  keepAliveTimeout: KEEP_ALIVE_MS,
  connect: { timeout: 4000, secureContext: sharedSecureContext() },
  headersTimeout: 120_000,
  bodyTimeout: 60_000,
  maxResponseSize: MAX_RESPONSE_BYTES,
});

export interface HttpRequest {
  readonly url: URL;
  /** Absent for a GET. */
  readonly body?: string | Uint8Array;
  /** Default: JSON. */
  readonly contentType?: string;
  readonly signal: AbortSignal;
  /** May throw to end the request. */
  onHeaders?(contentType: string): void;
  /** May throw to end the request. */
  onData(data: Buffer): void;
}

/** Resolves at the end of a successful response. Rejects with a `ProviderError`, or with the signal's reason. */
export function requestService(
  endpoint: Endpoint,
  { url, body, contentType, signal, onHeaders, onData }: HttpRequest,
): Promise<void> {
  return new Promise((resolve, reject) => {
    signal.throwIfAborted();
    let controller: Dispatcher.DispatchController | undefined;
    let refusal: { status: number; retryAfter: unknown; body: string } | undefined;
    let over = false;
    const finish = () => {
      over = true;
      signal.removeEventListener('abort', abort);
    };
    const fail = (error: unknown) => {
      if (over) return;
      finish();
      reject(error);
      controller?.abort(new Error('Abandoned'));
    };
    const abort = () => fail(signal.reason);
    const guarded = (action: () => void) => {
      try {
        if (!over) action();
      } catch (error) {
        fail(endpoint.unreadable(error));
      }
    };
    const refuse = () => refusal && fail(endpoint.refusal(refusal.status, refusal.body, refusal.retryAfter));
    signal.addEventListener('abort', abort);
    pools.dispatch(
      {
        origin: url.origin,
        path: url.pathname + url.search,
        method: body === undefined ? 'GET' : 'POST',
        headers: { ...endpoint.headers, 'content-type': contentType ?? 'application/json' },
        body,
      },
      {
        onRequestStart(started) {
          controller = started;
          if (over) started.abort(new Error('Abandoned'));
        },
        onResponseStart(_controller, status, headers) {
          if (status >= 300) refusal = { status, retryAfter: headers['retry-after'], body: '' };
          else if (status >= 200) guarded(() => onHeaders?.(String(headers['content-type'] ?? '')));
        },
        onResponseData(_controller, data) {
          if (!refusal) return guarded(() => onData(data));
          refusal.body += data.toString();
          if (refusal.body.length > MAX_REFUSAL_LENGTH) refuse();
        },
        onResponseEnd() {
          controller = undefined;
          refuse();
          finish();
          resolve();
        },
        onResponseError(_controller, error) {
          controller = undefined;
          if (!over) fail(endpoint.unreachable(error));
        },
      },
    );
  });
}

export async function requestServiceJson<Answer>(
  endpoint: Endpoint,
  options: Omit<HttpRequest, 'onData'>,
): Promise<Answer> {
  const pieces: Buffer[] = [];
  await requestService(endpoint, { ...options, onData: (data) => pieces.push(data) });
  try {
    return JSON.parse(Buffer.concat(pieces).toString());
  } catch (error) {
    throw endpoint.unreadable(error);
  }
}

/** Posts JSON, and hands on the data of each server-sent event. */
export function requestEvents(
  endpoint: Endpoint,
  url: URL,
  body: object,
  signal: AbortSignal,
  onEvent: (data: string) => void,
): Promise<void> {
  const decoder = new StringDecoder();
  const parser = createParser({ onEvent: ({ data }) => signal.aborted || onEvent(data) });
  return requestService(endpoint, {
    url,
    body: JSON.stringify(body),
    signal,
    onData: (data) => parser.feed(decoder.write(data)),
  });
}

/** Returns a function that opens a connection ahead of need, by listing the models, unless one is likely to be open. */
export function connectionWarmer(endpoint: Endpoint): () => void {
  const url = endpoint.url('/models');
  let secondFrom = Number.NEGATIVE_INFINITY;
  let wanted = 0;
  return () => {
    if (performance.now() - secondFrom >= 1000) [secondFrom, wanted] = [performance.now(), 0];
    if (wanted++ % CALLS_PER_CONNECTION > 0) return;
    const stats = pools.stats[url.origin];
    if (stats && 'free' in stats && stats.free > 0) return;
    // A failure shows when the real request is made.
    requestService(endpoint, { url, signal: AbortSignal.timeout(5000), onData() {} }).catch(() => {});
  };
}
