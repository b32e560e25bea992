import type { ProviderError, SpeechOptions, TtsProvider } from '@trunkline/core';
import type { Endpoint } from './endpoint.ts';

const PREFLIGHT_TIMEOUT_MS = 8000;
const PREFLIGHT_TEXT = 'OK.';

/**
 * Some services check the key, the model or the voice only when they are given work. One tiny request checks those for
 * every call. Concurrent calls share the request, and only a success is cached.
 */
export class Preflight {
  readonly #endpoint: Endpoint;
  readonly #results = new Map<string, Promise<void>>();

  constructor(endpoint: Endpoint) {
    this.#endpoint = endpoint;
  }

  /** Runs the check once for each language and format. `attempt` must reject with its signal's reason. */
  run({ language, format }: SpeechOptions, attempt: (signal: AbortSignal) => Promise<unknown>): Promise<void> {
    const key = `${language} ${format.encoding} ${format.sampleRate}`;
    const result = this.#results.get(key) ?? this.#start(key, attempt);
    this.#results.set(key, result);
    return result;
  }

  /** Checks a TTS provider on a separate voice, so that the end of one call does not abort the check for the others. */
  speak(provider: TtsProvider, options: SpeechOptions): Promise<void> {
    return this.run(options, (signal) => {
      const voice = provider.open(options);
      return new Promise<void>((done, error: (reason: ProviderError) => void) => {
        signal.addEventListener('abort', () => error(signal.reason));
        voice.speak(PREFLIGHT_TEXT, { audio() {}, words() {}, done, error }, false);
      }).finally(() => voice.close());
    });
  }

  async #start(key: string, attempt: (signal: AbortSignal) => Promise<unknown>): Promise<void> {
    const deadline = new AbortController();
    const timer = setTimeout(
      () => deadline.abort(this.#endpoint.error('did not answer a trial request')),
      PREFLIGHT_TIMEOUT_MS,
    );
    try {
      await attempt(deadline.signal);
    } catch (error) {
      this.#results.delete(key);
      throw error;
    } finally {
      clearTimeout(timer);
    }
  }
}
