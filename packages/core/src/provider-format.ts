import { type AudioFormat, isSampleRate, MAX_SAMPLE_RATE, MIN_SAMPLE_RATE } from '@trunkline/audio';
import { messageOf } from './errors.ts';
import { ProviderError, type SttProvider, type TtsProvider } from './providers.ts';

const ENCODINGS: readonly unknown[] = ['mulaw', 'alaw', 'pcm16'];

const shown = (value: unknown) => (typeof value === 'string' ? `'${value}'` : String(value));

/** Returns a plain copy of a format, which may have come from a user's untyped code. Throws if it is not valid. */
export function checkedFormat(format: AudioFormat): AudioFormat {
  const { encoding, sampleRate } = Object(format) as AudioFormat;
  if (ENCODINGS.includes(encoding) && isSampleRate(sampleRate)) return { encoding, sampleRate };
  throw new TypeError(
    `{ encoding: ${shown(encoding)}, sampleRate: ${shown(sampleRate)} } is not an audio format. The encoding must be mulaw, alaw or pcm16, and the sampleRate a whole number from ${MIN_SAMPLE_RATE} to ${MAX_SAMPLE_RATE}.`,
  );
}

/** Asks a provider for its format on a line. A bad answer throws a fatal `ProviderError` that names the provider. */
export function providerFormat(provider: SttProvider | TtsProvider, line: AudioFormat): AudioFormat {
  try {
    return checkedFormat(provider.formatFor(line));
  } catch (cause) {
    if (cause instanceof ProviderError) throw cause;
    throw new ProviderError(`formatFor of "${provider.name}" failed: ${messageOf(cause)}`, { fatal: true, cause });
  }
}
