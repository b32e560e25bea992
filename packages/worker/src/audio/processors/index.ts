import type { AudioProcessor } from './chain.ts';

/** Every caller's audio goes through these processors, in this order. While the list is empty, no audio is decoded. */
export const AUDIO_PROCESSORS: readonly AudioProcessor[] = [];
