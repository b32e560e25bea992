import { createHash } from 'node:crypto';
import { STANDARD } from './script.ts';

/** What hosted services are published to take: Deepgram nova-3, OpenAI's small chat models and Cartesia Sonic. */
export const FIELD = {
  finalizeMs: 50,
  firstTokenMs: { p50: 553, p95: 1947 },
  firstAudioMs: { p50: 188, p95: 320 },
} as const;

/** How many standard deviations the 95th percentile of a normal distribution lies above its median. */
const Z_95 = 1.645;

export interface TimingOptions {
  /** `standard`, the default, has fixed delays. `field` draws them as real services are published to vary. */
  readonly timing?: 'standard' | 'field' | undefined;
  /** With the same seed, the nth request of a stage always meets the same delay. Default: 1. */
  readonly seed?: number | undefined;
}

/** The delays of one stage. */
export interface Timing {
  /** From a request to finalize to its answer, unless the result was due sooner anyway. */
  readonly finalizeMs: number;
  /** The share of the interval between interim results that has already passed when an utterance begins. */
  interimPhase(): number;
  firstTokenMs(): number;
  firstAudioMs(): number;
}

const STANDARD_TIMING: Timing = {
  finalizeMs: Number.POSITIVE_INFINITY,
  interimPhase: () => 0,
  firstTokenMs: () => STANDARD.firstTokenMs,
  firstAudioMs: () => STANDARD.firstAudioMs,
};

export function timingOf(stage: string, { timing, seed = 1 }: TimingOptions): Timing {
  if (timing !== 'field') return STANDARD_TIMING;
  let draws = 0;
  const uniform = () =>
    (createHash('sha256').update(`${seed} ${stage} ${draws++}`).digest().readUInt32BE() + 0.5) / 2 ** 32;
  const normal = () => Math.sqrt(-2 * Math.log(uniform())) * Math.cos(2 * Math.PI * uniform());
  const logNormal = ({ p50, p95 }: { p50: number; p95: number }) => p50 * (p95 / p50) ** (normal() / Z_95);
  return {
    finalizeMs: FIELD.finalizeMs,
    interimPhase: uniform,
    firstTokenMs: () => logNormal(FIELD.firstTokenMs),
    firstAudioMs: () => logNormal(FIELD.firstAudioMs),
  };
}
