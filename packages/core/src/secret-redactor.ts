import { unescape as decode } from 'node:querystring';

/** Found anywhere in the names of headers, parameters and variables that hold credentials. */
const SECRET_NAME =
  /auth|bearer|cookie|cred|hmac|jwt|key|pass|pwd|secret|session|sig|token|(?<![a-z])(pat|pin)(?![a-z])/i;
/** Ordinary words that would otherwise match `SECRET_NAME`. */
const INNOCENT_NAME =
  /author(?!i[sz])|key(word|term|board|pad)|(mon|tur|hot)key|token(s(?![a-z])|i[sz]er)|(as|de|con|re)sign|signal|sign_?up|credit|passenger|(by|com)pass|passthrough/gi;
/** What a key looks like, whatever its name: a long run of letters and digits, or a UUID. */
const OPAQUE = /(?=[a-z]*\d)(?=\d*[a-z])[a-z\d]{20}|[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}/i;
/** Values that are no secret: switches, and the dummy keys that people give to a server that wants none. */
const PLACEHOLDER = /^(true|false|yes|no|on|off|none|null|empty|key|token)?$/i;
/** A shorter secret also occurs by chance, as a word or a number or within one. */
const UNMISTAKABLE_LENGTH = 6;
const WORD_OR_NUMBER = /^(\p{L}+|\d+)$/u;
const HIDDEN = '…';

export interface ServiceCredentials {
  readonly url?: string;
  /** Headers or environment variables. Those whose names suggest it count as secrets. */
  readonly fields?: Readonly<Record<string, string>>;
}

/**
 * Redacts a text. From a failure, all that may be a credential is removed. A result is data, so only sure credentials
 * are removed.
 */
export type SecretRedactor = (text: string, kind?: 'failure' | 'result') => string;

function namesSecret(name: string): boolean {
  return SECRET_NAME.test(name.replace(INNOCENT_NAME, ' '));
}

/** "Bearer TOKEN" may be quoted without its scheme, "Basic BASE64" as the pair within, and a cookie by itself. */
function credentialsIn(value: string): string[] {
  const [, scheme, credential = value] = /^([\w-]+) +(\S+)$/.exec(value) ?? [];
  if (scheme?.toLowerCase() === 'basic') {
    const [user = '', ...password] = Buffer.from(credential, 'base64').toString().split(':');
    return [credential, password.join(':') || user];
  }
  const pairs = [...value.matchAll(/([\w.-]+)="?([^\s",;=][^\s",;]*)/g)];
  const within = pairs.flatMap(([, name = '', part = '']) => (namesSecret(name) || OPAQUE.test(part) ? part : []));
  return [value, credential, ...within];
}

/** The `Authorization` header for the user and password in a URL, if it has them. */
export function basicAuthOf(url: string): string | undefined {
  const { username, password } = new URL(url);
  return username || password
    ? `Basic ${Buffer.from(decode(`${username}:${password}`)).toString('base64')}`
    : undefined;
}

/** The secrets, and the values that only look like one. */
function secretsIn({ url, fields = {} }: ServiceCredentials): { sure: string[]; likely: string[] } {
  const named = Object.entries(fields);
  if (url !== undefined) {
    const { username, password, pathname, search, searchParams } = new URL(url);
    const asWritten = [...search.matchAll(/([^?&=]+)=([^&]*)/g)];
    named.push(...searchParams, ...asWritten.map(([, name = '', value = '']): [string, string] => [name, value]));
    const basic = basicAuthOf(url);
    if (basic) named.push(['password', password || username], ['password', basic]);
    for (const segment of pathname.split('/')) named.push(['', segment], ['', decode(segment)]);
  }
  return {
    sure: named.flatMap(([name, value]) => (namesSecret(name) ? credentialsIn(value) : [])),
    likely: named.flatMap(([, value]) => (OPAQUE.test(value) ? value : [])),
  };
}

/** Every secret as written, and as a URL or JSON would quote it, longest first. */
function formsOf(secrets: readonly string[]): string[] {
  const forms = secrets
    .filter((secret) => !PLACEHOLDER.test(secret))
    .flatMap((secret) => {
      const json = JSON.stringify(secret).slice(1, -1);
      return [secret, encodeURIComponent(secret), json, json.replaceAll('/', '\\/')];
    });
  return [...new Set(forms)].sort((a, b) => b.length - a.length);
}

/** Hides a short secret where it stands alone. One that may be an ordinary word must follow a credential's name. */
function hideShort(text: string, secret: string, inFailure: boolean): string {
  const telling = secret.length > 2 && (inFailure || !WORD_OR_NUMBER.test(secret));
  return text.replaceAll(secret, (_, at: number) => {
    const before = text.slice(Math.max(0, at - 40), at).replace(/(%[\dA-F]{2}|\\[nrt])+$/i, ' ');
    if (/[a-z\d]$/i.test(before) || /[a-z\d]/i.test(text.charAt(at + secret.length))) return secret;
    return telling || namesSecret(/([\w-]+)\W{1,5}$/.exec(before)?.[1] ?? '') ? HIDDEN : secret;
  });
}

/** Returns a function that takes these credentials out of a text, since a service may quote what it was sent. */
export function secretRedactor(credentials: ServiceCredentials): SecretRedactor {
  const { sure, likely } = secretsIn(credentials);
  const forms = { failure: formsOf([...sure, ...likely]), result: formsOf(sure) };
  return (text, kind = 'failure') =>
    forms[kind].reduce(
      (rest, form) =>
        form.length < UNMISTAKABLE_LENGTH ? hideShort(rest, form, kind === 'failure') : rest.replaceAll(form, HIDDEN),
      text,
    );
}
