import type { CallerAudio } from '../caller/caller-audio.ts';
import { PROVIDER_FLOOR_MS, type TimingOptions } from '../providers/index.ts';
import { type CallerScript, PAUSE_MS } from './load-caller.ts';

/** The standard call: 2.6 s of speech, then a 4.8 s reply, over and over. */
export const STANDARD_SPEECH_MS = 2600;
export const STANDARD_REPLY_MS = 4800;
export const STANDARD_TURN_MS = STANDARD_SPEECH_MS + PROVIDER_FLOOR_MS + STANDARD_REPLY_MS + PAUSE_MS;

/** About one first token in 300 takes over 4.5 s on field timing, and such a reply is late but not missing. */
export const FIELD_REPLY_TIMEOUT_MS = 15_000;

/** For a bot on the simulated providers, whose replies are of a known length. */
export function standardScript(speech: readonly CallerAudio[], timing?: TimingOptions['timing']): CallerScript {
  const replyTimeoutMs = timing === 'field' ? FIELD_REPLY_TIMEOUT_MS : 5000;
  return { speech, bargeInShare: 0, minReplyMs: 0.9 * STANDARD_REPLY_MS, replyTimeoutMs };
}
