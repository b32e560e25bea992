import { secretRedactor } from '@trunkline/core';

const TIMEOUT_MS = 15_000;
const MAX_REASON_LENGTH = 300;
/** These error codes mean that the request never left this machine. */
const UNSENT = ['ECONNREFUSED', 'ENOTFOUND', 'EAI_AGAIN', 'UND_ERR_CONNECT_TIMEOUT'];

/** A vendor refused a call, or did not answer. The message quotes the vendor, so it may hold a phone number. */
export class DialError extends Error {
  override readonly name = 'DialError';
  /** The vendor may have placed the call all the same, so trying again could ring twice. */
  readonly maybePlaced: boolean;
  /** The vendor's HTTP status, if it answered. */
  readonly status: number | undefined;

  constructor(message: string, maybePlaced: boolean, status?: number) {
    super(message);
    this.maybePlaced = maybePlaced;
    this.status = status;
  }
}

export interface CreateCallRequest {
  readonly vendor: string;
  readonly url: string;
  readonly authorization: string;
  /** The body is sent as JSON, unless it is a form. */
  readonly body: URLSearchParams | object;
}

export function basic(username: string, password: string): string {
  return `Basic ${Buffer.from(`${username}:${password}`).toString('base64')}`;
}

export function seconds(ms: number): number {
  return Math.ceil(ms / 1000);
}

/** Asks a vendor to place a call. There is no retry, because no vendor promises that a repeat would not ring again. */
export async function createCall({ vendor, url, authorization, body }: CreateCallRequest): Promise<void> {
  const form = body instanceof URLSearchParams;
  try {
    const response = await fetch(url, {
      method: 'POST',
      headers: { authorization, accept: 'application/json', ...(!form && { 'content-type': 'application/json' }) },
      body: form ? body : JSON.stringify(body),
      redirect: 'manual',
      signal: AbortSignal.timeout(TIMEOUT_MS),
    });
    const { status } = response;
    const text = await response.text();
    if (response.ok) return;
    const quoted = secretRedactor({ url, fields: { authorization } })(text).replace(/\s+/g, ' ');
    // A 401's body may quote a part of the credentials, which the redactor would not recognise.
    const reason = status === 401 ? 'Check the credentials.' : quoted.slice(0, MAX_REASON_LENGTH);
    throw new DialError(`${vendor} answered ${status}. ${reason}`.trim(), status >= 500, status);
  } catch (error) {
    if (error instanceof DialError) throw error;
    const { name, cause } = error as Error & { cause?: { code?: string } };
    const code = cause?.code ?? name;
    throw new DialError(`${vendor} gave no answer (${code}).`, !UNSENT.includes(code));
  }
}
