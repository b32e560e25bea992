const FRAME_MS = 20;
/** The soft first and last sounds of speech lie within this time of the loud ones. */
const MARGIN_MS = 120;
const SILENCE_MS = 200;
/** A frame is part of the speech when it is this far above the quietest one, and this near the loudest. */
const ABOVE_FLOOR = 2;
const SHARE_OF_PEAK = 0.02;

/**
 * Puts true silence in place of the line noise before and after an utterance.
 * With even a faint hiss around a single word, Moonshine often hears nothing, or the word twice.
 */
export function trimToSpeech(samples: Float32Array, rate: number): Float32Array {
  const [frame, margin, silence] = [FRAME_MS, MARGIN_MS, SILENCE_MS].map((ms) => (ms * rate) / 1000) as [
    number,
    number,
    number,
  ];
  const levels = Array.from({ length: Math.ceil(samples.length / frame) }, (_, index) =>
    Math.sqrt(samples.subarray(index * frame, (index + 1) * frame).reduce((sum, x) => sum + x * x, 0)),
  );
  const peak = Math.max(...levels);
  // Audio with no pause in it has no noise floor to go by.
  const threshold = Math.min(peak / 4, Math.max(ABOVE_FLOOR * Math.min(...levels.slice(0, -1)), SHARE_OF_PEAK * peak));
  const loud = (level: number) => level >= threshold;
  const start = Math.max(0, levels.findIndex(loud) * frame - margin);
  const speech = samples.subarray(start, (levels.findLastIndex(loud) + 1) * frame + margin);
  const isolated = new Float32Array(speech.length + 2 * silence);
  isolated.set(speech, silence);
  return isolated;
}
