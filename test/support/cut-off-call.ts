import { join } from 'node:path';
import { ROOT } from './cluster.ts';

/**
 * The record and the recording of a call to the first release, with the local voice as its caller. The recording is
 * compressed as it would be in S3.
 */
export const CUT_OFF_CALL = join(ROOT, 'test/cut-off-call');
export const ID = 'c2f8a083-7ddd-4f68-b0b7-f2ed7b94ffd4';

/** With 500 ms, this is the agent that took that call. */
export const configWith = (unfinishedSilenceMs) => `
agents:
  default:
    greeting: Hello, how can I help?
    llm: none
    turnTaking: { unfinishedSilenceMs: ${unfinishedSilenceMs} }
    defaultRoute: again
    routes:
      hours: { pattern: open, say: We open at five. }
      booking: { pattern: table.*people, say: Your table is booked. }
      again: { say: 'Sorry, I did not understand that. Could you say it again?' }
`;
