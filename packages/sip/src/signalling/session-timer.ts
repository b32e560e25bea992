// Session timers (RFC 4028). Every call has one, because on hold nothing else would show that the peer is gone.
import { parseField } from '../wire/fields.ts';
import { type Content, type Header, header, headerItems } from '../wire/message.ts';
import type { SipResponseInit } from './server-transactions.ts';
import { TIMEOUT_MS } from './stack.ts';

const MIN_SECONDS = 90;
const DEFAULT_SECONDS = 1800;
const MAX_SECONDS = 86_400;

export interface SessionTimer {
  readonly seconds: number;
  readonly weRefresh: boolean;
  /** The peer's Min-SE, once the peer has sent one. */
  readonly minSeconds?: number | undefined;
}

export const DEFAULT_TIMER: SessionTimer = { seconds: DEFAULT_SECONDS, weRefresh: true };

function read(message: Content, name: string) {
  const { value, parameters } = parseField(header(message, name) ?? '');
  if (!/^\d+$/.test(value)) return undefined;
  return { seconds: Math.min(Number(value), MAX_SECONDS), refresher: parameters.get('refresher')?.toLowerCase() };
}

const supportsTimer = (request: Content) =>
  ['Supported', 'Require'].some((name) => headerItems(request, name).includes('timer'));

export function validateTimer(request: Content): SipResponseInit | undefined {
  const tooShort = (read(request, 'Session-Expires')?.seconds ?? MIN_SECONDS) < MIN_SECONDS;
  return tooShort && supportsTimer(request) ? { status: 422, headers: [['Min-SE', String(MIN_SECONDS)]] } : undefined;
}

/** The timer that an INVITE or UPDATE gets, and the headers of the 2xx that says so. */
export function grantTimer(request: Content): { timer: SessionTimer; headers: Header[] } {
  const asked = read(request, 'Session-Expires');
  const seconds = Math.max(asked?.seconds ?? DEFAULT_SECONDS, read(request, 'Min-SE')?.seconds ?? 0, MIN_SECONDS);
  const supported = supportsTimer(request);
  const weRefresh = !supported || !asked || asked.refresher === 'uas';
  const headers: Header[] = [['Session-Expires', `${seconds};refresher=${weRefresh ? 'uas' : 'uac'}`]];
  return { timer: { seconds, weRefresh }, headers: supported ? [...headers, ['Require', 'timer']] : headers };
}

export function askForTimer({ seconds, weRefresh, minSeconds = MIN_SECONDS }: SessionTimer): Header[] {
  return [
    ['Session-Expires', `${seconds};refresher=${weRefresh ? 'uac' : 'uas'}`],
    ['Min-SE', String(minSeconds)],
  ];
}

/** Returns the timer after a 2xx to our INVITE. The session is refreshed even if the peer names no timer. */
export function grantedTimer(asked: SessionTimer, response: Content): SessionTimer {
  const granted = read(response, 'Session-Expires');
  const seconds = Math.max(granted?.seconds ?? asked.seconds, MIN_SECONDS);
  return { ...asked, seconds, weRefresh: granted?.refresher !== 'uas' };
}

/** Returns the timer to ask for after a 422, or undefined if asking again would not help. */
export function raisedTimer(asked: SessionTimer, response: Content): SessionTimer | undefined {
  const seconds = read(response, 'Min-SE')?.seconds ?? 0;
  return seconds > asked.seconds ? { ...asked, seconds, minSeconds: seconds } : undefined;
}

/** How long until we refresh the session or, if that is the peer's job, give up on it. */
export function timerDueMs({ seconds, weRefresh }: SessionTimer): number {
  const intervalMs = seconds * 1000;
  return weRefresh ? intervalMs / 2 : intervalMs - Math.min(TIMEOUT_MS, intervalMs / 3);
}
