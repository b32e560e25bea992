import { z } from 'zod';

export const webUrl = z.url({
  protocol: /^https?$/,
  abort: true,
  error: 'expected a URL that starts with http:// or https://',
});

/** An address for `fetch`, which refuses one with credentials, and quotes them as it does. */
export const serviceUrl = webUrl.refine(
  (url) => !new URL(url).username && !new URL(url).password,
  'put credentials in headers, not in the URL',
);

export const requestHeaders = z
  .record(z.string().regex(/^[\w-]+$/), z.string().regex(/^[ -~]*$/, 'use printable ASCII'))
  .default({})
  .describe('Sent with each request.');
