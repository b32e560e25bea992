export { Caller, type CallerOptions, describeEnding, NotHeard, type Reply } from './caller/caller.ts';
export type { Dialer, Ending } from './caller/line.ts';
export { syntheticSpeech } from './caller/synthetic-speech.ts';
export { Utterance } from './caller/utterance.ts';
export { dialTwilio, type TwilioOptions, twilioDialer } from './twilio/twilio-line.ts';
