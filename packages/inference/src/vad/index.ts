export { SileroVad } from './silero.ts';
export { VadStream } from './stream.ts';
