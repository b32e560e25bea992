import { z } from 'zod';

export const webUrl = z.url({
  protocol: /^https?$/,
  abort: true,
  error: 'expected a URL that starts with http:// or https://',
});

/** A URL for `fetch`, which refuses a URL with credentials and quotes them in its error. */
export const serviceUrl = webUrl.refine(
  (url) => !new URL(url).username && !new URL(url).password,
  'put credentials in headers, not in the URL',
);

export const requestHeaders = z
  .record(z.string().regex(/^[\w-]+$/), z.string().regex(/^[ -~]*$/, 'use printable ASCII'))
  .default({})
  .describe('HTTP headers for each request.');
