import type { AudioFormat } from '@trunkline/audio';
import type { Vendor } from '../account.ts';

export function deepgram(path: string): Vendor {
  return {
    url: `wss://api.deepgram.com${path}`,
    keyVariable: 'DEEPGRAM_API_KEY',
    authorise: (key) => ({ authorization: `Token ${key}` }),
  };
}

export function formatQuery({ encoding, sampleRate }: AudioFormat) {
  return { encoding: encoding === 'pcm16' ? 'linear16' : encoding, sample_rate: sampleRate };
}

/** 1003, 1008 and 1009 blame what was sent, except that DATA-0001 is a rate limit. */
export function isFatalClose(code: number, reason: string): boolean {
  return [1003, 1008, 1009].includes(code) && !reason.includes('DATA-0001');
}

export const CLOSE_STREAM = JSON.stringify({ type: 'CloseStream' });
