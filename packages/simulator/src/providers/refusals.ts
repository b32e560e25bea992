import type { Denial, HttpRefusal } from './service.ts';

/** Status 401 or 429 with the vendor's body. Only some vendors say when to come back. */
export function httpRefusal(denial: Denial, body: object, { retryAfter = false } = {}): HttpRefusal {
  if (denial.kind === 'key') return { status: 401, body: JSON.stringify(body) };
  const wait = retryAfter && { retryAfterSeconds: Math.ceil(denial.waitMs / 1000) };
  return { status: 429, body: JSON.stringify(body), ...wait };
}

export function openAiError(denial: Denial) {
  if (denial.kind === 'key') {
    // The real service quotes part of the key too.
    return { type: 'invalid_request_error', code: 'invalid_api_key', message: `Incorrect API key: ${denial.given}` };
  }
  const message = `Rate limit reached. Please try again in ${(denial.waitMs / 1000).toFixed(3)}s.`;
  return { type: 'requests', code: 'rate_limit_exceeded', message };
}

export function openAiRefusal(denial: Denial): HttpRefusal {
  return httpRefusal(denial, { error: openAiError(denial) }, { retryAfter: true });
}
