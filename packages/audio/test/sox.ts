import { execFileSync } from 'node:child_process';

const SOX_ENCODINGS = {
  pcm16: '-e signed -b 16',
  mulaw: '-e mu-law -b 8',
  alaw: '-e a-law -b 8',
  float: '-e float -b 32',
};

/** Runs sox, without dither, from standard input to standard output. */
export function sox(args: string, input?: Uint8Array): Uint8Array {
  return new Uint8Array(execFileSync('sox', ['-D', '-V1', ...args.split(' ')], { input, maxBuffer: 1 << 26 }));
}

export function raw({ encoding, sampleRate }: { encoding: keyof typeof SOX_ENCODINGS; sampleRate: number }): string {
  return `-t raw -c 1 -r ${sampleRate} ${SOX_ENCODINGS[encoding]} -`;
}
