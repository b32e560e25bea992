export { SileroVad } from './silero.ts';
export { type VadRate, VadStream } from './stream.ts';
