// ITU-T G.711. A code is a sign bit, a 3-bit segment and a 4-bit step within the segment.

export interface CompandingLaw {
  /** The sample, from -1 to 1, of each of the 256 codes. */
  readonly samples: Float32Array;
  /** The 16 bits of each code's PCM16 sample, without a sign. */
  readonly pcm16: Uint16Array;
  /** The code of each 14-bit linear sample, offset by LINEAR_ZERO. */
  readonly codes: Uint8Array;
}

export const LINEAR_ZERO = 8192;

const MULAW_BIAS = 33;
const ALAW_TOGGLED_BITS = 0x55;

const highestBit = (value: number) => 31 - Math.clz32(value);

function expandMulaw(code: number): number {
  const bits = ~code;
  const magnitude = (((bits & 0x0f) * 2 + MULAW_BIAS) << ((bits >> 4) & 7)) - MULAW_BIAS;
  return bits & 0x80 ? 0 - magnitude : magnitude;
}

function compressMulaw(linear: number): number {
  const biased = Math.min(Math.abs(linear) + MULAW_BIAS, LINEAR_ZERO - 1);
  const segment = highestBit(biased) - 5;
  return ~((linear < 0 ? 0x80 : 0) | (segment << 4) | ((biased >> (segment + 1)) & 0x0f));
}

function expandAlaw(code: number): number {
  const bits = code ^ ALAW_TOGGLED_BITS;
  const segment = (bits >> 4) & 7;
  const step = (bits & 0x0f) * 2 + 1;
  const magnitude = segment === 0 ? step * 2 : (step + 32) << segment;
  return bits & 0x80 ? magnitude : -magnitude;
}

function compressAlaw(linear: number): number {
  const magnitude = (linear < 0 ? ~linear : linear) >> 1;
  const segment = Math.max(highestBit(magnitude) - 4, 0);
  const step = (magnitude >> Math.max(segment, 1)) & 0x0f;
  return ((linear < 0 ? 0 : 0x80) | (segment << 4) | step) ^ ALAW_TOGGLED_BITS;
}

function tabulate(expand: (code: number) => number, compress: (linear: number) => number): CompandingLaw {
  return {
    samples: new Float32Array(256).map((_, code) => expand(code) / LINEAR_ZERO),
    pcm16: new Uint16Array(256).map((_, code) => 4 * expand(code)),
    codes: new Uint8Array(2 * LINEAR_ZERO).map((_, index) => compress(index - LINEAR_ZERO)),
  };
}

export const LAWS = {
  mulaw: /* @__PURE__ */ tabulate(expandMulaw, compressMulaw),
  alaw: /* @__PURE__ */ tabulate(expandAlaw, compressAlaw),
};
