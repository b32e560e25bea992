import { unescape as decode } from 'node:querystring';

/** The names of headers, parameters and variables that hold credentials. */
const SECRET_NAME = /(auth|authorization|key|token|secret|sig|signature|password|cookie)(?![a-z])/i;
/** Anything shorter is no secret, and hiding it would garble ordinary words and numbers. */
const MIN_SECRET_LENGTH = 6;

export interface Credentials {
  readonly url?: string;
  /** Headers or environment variables. Those whose names suggest it count as secrets. */
  readonly fields?: Readonly<Record<string, string>>;
}

/** "Bearer TOKEN" may be quoted without its scheme, and "Basic BASE64" as the password within. */
function credentialIn(value: string): string[] {
  const [, scheme, credential = value] = /^(\w+) +(\S+)$/.exec(value) ?? [];
  if (scheme?.toLowerCase() !== 'basic') return [credential];
  const pair = Buffer.from(credential, 'base64').toString();
  return [credential, pair.slice(pair.indexOf(':') + 1)];
}

function secretsIn({ url, fields = {} }: Credentials): string[] {
  const named = Object.entries(fields);
  if (url !== undefined) {
    const { username, password, search, searchParams } = new URL(url);
    const asWritten = [...search.matchAll(/([^?&=]+)=([^&]*)/g)];
    named.push(...searchParams, ...asWritten.map(([, name = '', value = '']): [string, string] => [name, value]));
    named.push(['password', password], ['password', decode(password)]);
    if (password) named.push(['password', Buffer.from(decode(`${username}:${password}`)).toString('base64')]);
  }
  return named.flatMap(([name, value]) => (SECRET_NAME.test(name) ? credentialIn(value) : []));
}

/** Returns a function that takes these credentials out of a text, since a service may quote what it was sent. */
export function concealer(credentials: Credentials): (text: string) => string {
  const secrets = secretsIn(credentials).filter(({ length }) => length >= MIN_SECRET_LENGTH);
  const forms = secrets.flatMap((secret) => [secret, encodeURIComponent(secret), JSON.stringify(secret).slice(1, -1)]);
  const longestFirst = [...new Set(forms)].sort((a, b) => b.length - a.length);
  return (text) => longestFirst.reduce((rest, form) => rest.replaceAll(form, '…'), text);
}
