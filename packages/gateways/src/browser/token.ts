// A caller's token is a JWT signed with HS256, so a back end in any language can make one.
import { z } from 'zod';
import { decodeJwt, isJwtSignedWith, signJwt } from '../secrets.ts';

export const SECRET_VARIABLE = 'TRUNKLINE_BROWSER_SECRET';
export const MIN_SECRET_LENGTH = 32;

const AUDIENCE = 'trunkline';
const MAX_LIFETIME_MS = 24 * 3_600_000;
const CLOCK_SKEW_MS = 60_000;
/** A token must fit in a cookie, and its claims must fit in a stream's URL. */
const MAX_TOKEN_LENGTH = 3000;

const header = z.object({ alg: z.literal('HS256') });
const claims = z.object({
  aud: z.union([z.literal(AUDIENCE), z.array(z.string()).refine((audiences) => audiences.includes(AUDIENCE))]),
  exp: z.number(),
  nbf: z.number().optional(),
  sub: z.string().optional(),
  agent: z.string().optional(),
  parameters: z.record(z.string(), z.string()).optional(),
});

export type Claims = z.output<typeof claims>;

export interface BrowserTokenOptions {
  /** As in `gateways.browser.secret`. Default: TRUNKLINE_BROWSER_SECRET. */
  secret?: string | undefined;
  /** Who is calling, such as a user id. Agents see it as `call.from`. */
  caller?: string | undefined;
  /** The only agent that the token may call. Without it, the page chooses. */
  agent?: string | undefined;
  /** Agents see these in `call.parameters`. The page can read them, but not change them. */
  parameters?: Record<string, string> | undefined;
  /** How long the token can start calls. Default: 5 minutes; at most 24 hours. */
  lifetimeMs?: number | undefined;
}

/** Lets a page start calls. Run it on your back end, for a user whom you have signed in. */
export function createBrowserToken(options: BrowserTokenOptions = {}): string {
  const { secret = process.env[SECRET_VARIABLE] ?? '', caller, agent, parameters, lifetimeMs = 300_000 } = options;
  if (secret.length < MIN_SECRET_LENGTH) {
    throw new Error(`A browser token needs the secret of gateways.browser. Pass it, or set ${SECRET_VARIABLE}.`);
  }
  if (!(lifetimeMs > 0 && lifetimeMs <= MAX_LIFETIME_MS)) {
    throw new RangeError(`A browser token's lifetimeMs must be from 1 to ${MAX_LIFETIME_MS} (24 hours).`);
  }
  const exp = Math.ceil((Date.now() + lifetimeMs) / 1000);
  const payload = claims.safeParse({ aud: AUDIENCE, exp, sub: caller, agent, parameters });
  if (!payload.success) throw new TypeError("A browser token's caller, agent and parameter values must be strings.");

  const token = signJwt(secret, payload.data);
  if (token.length > MAX_TOKEN_LENGTH) {
    throw new RangeError(`A browser token holds ${MAX_TOKEN_LENGTH} characters at most. Pass an id in place of data.`);
  }
  return token;
}

/** The token's claims, or a sentence that says what is wrong with it. */
export function readBrowserToken(secret: string, token: string): Claims | string {
  if (token.length > MAX_TOKEN_LENGTH) return `The token is longer than ${MAX_TOKEN_LENGTH} characters.`;
  if (!isJwtSignedWith(secret, token)) return 'The token was not signed with gateways.browser.secret.';
  try {
    const parts = decodeJwt(token);
    header.parse(parts.header);
    const read = claims.parse(parts.claims);
    return timeProblem(read) ?? read;
  } catch {
    return `The token needs alg HS256, aud "${AUDIENCE}", an exp, and only strings in sub, agent and parameters.`;
  }
}

function timeProblem({ exp, nbf = 0 }: Claims): string | undefined {
  const leftMs = exp * 1000 - Date.now();
  if (leftMs <= 0) return 'The token has expired.';
  if (leftMs > MAX_LIFETIME_MS + CLOCK_SKEW_MS) return 'The token lasts over 24 hours. Its exp is in seconds.';
  return nbf * 1000 > Date.now() + CLOCK_SKEW_MS ? 'The token is not valid yet.' : undefined;
}
