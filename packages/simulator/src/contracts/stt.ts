import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import {
  type AudioFormat,
  byteLengthOf,
  convertAudio,
  durationMs,
  pcm16,
  readWav,
  silence,
  TELEPHONE,
} from '@trunkline/audio';
import type { SttProvider, Transcript } from '@trunkline/core';
import { createStt, sttConfig } from '@trunkline/providers';
import type { z } from 'zod';
import { CALLER_FRAME_MS } from '../caller/frame-clock.ts';
import {
  assertNoMore,
  assertProviderError,
  type ContractCheck,
  type ContractOptions,
  NO_INFERENCE,
  waitFor,
} from './check.ts';

type Given = SttProvider | z.input<typeof sttConfig>;

export interface SttContractOptions extends ContractOptions<Given> {
  /** A WAV file of one short sentence, with no long pause in it. */
  readonly wav: Uint8Array;
  /** Matches a word that the sentence holds once. */
  readonly says: RegExp;
}

/** A stream that is fed in real time, as a call feeds it. */
class SttProbe {
  readonly transcripts: Transcript[] = [];
  readonly errors: unknown[] = [];
  readonly stream;
  readonly #format: AudioFormat;
  readonly #speech: Uint8Array;
  writtenMs = 0;

  constructor(provider: SttProvider, line: AudioFormat, { wav, language = 'en' }: SttContractOptions) {
    const recording = readWav(wav);
    this.#format = provider.formatFor(line);
    this.#speech = convertAudio(recording.format, this.#format, recording.audio);
    this.stream = provider.open(
      { format: this.#format, language },
      { transcript: (transcript) => this.transcripts.push(transcript), error: (error) => this.errors.push(error) },
    );
    assert.equal(this.calls, 0, 'The listener was called before open() returned');
  }

  get calls(): number {
    return this.transcripts.length + this.errors.length;
  }

  async speak(): Promise<void> {
    this.stream.speechStarted?.();
    await this.#play(this.#speech);
    await this.#play(silence(this.#format, 200));
    const before = this.calls;
    this.stream.finalize();
    assert.equal(this.calls, before, 'The listener was called before finalize() returned');
  }

  /** Says the sentence, and returns the final words that it brought. */
  async transcribe(): Promise<string> {
    const from = this.transcripts.length;
    const finals = () => this.transcripts.slice(from).filter(({ final }) => final);
    const text = () =>
      finals()
        .map((transcript) => transcript.text)
        .join(' ');
    await this.speak();
    const line = setInterval(() => this.#write(silence(this.#format, CALLER_FRAME_MS)), CALLER_FRAME_MS);
    try {
      await waitFor('a final transcript with endOfSpeech', () => {
        assert.ifError(this.errors[0]);
        return text().trim() !== '' && finals().some(({ endOfSpeech }) => endOfSpeech);
      });
    } finally {
      clearInterval(line);
    }
    return text();
  }

  async #play(audio: Uint8Array): Promise<void> {
    const frameBytes = byteLengthOf(this.#format, CALLER_FRAME_MS);
    for (let offset = 0; offset < audio.length; offset += frameBytes) {
      this.#write(audio.slice(offset, offset + frameBytes));
      await sleep(CALLER_FRAME_MS);
    }
  }

  #write(frame: Uint8Array): void {
    this.writtenMs += durationMs(this.#format, frame.length);
    this.stream.write(frame);
  }
}

export function sttContract(given: Given, options: SttContractOptions): ContractCheck[] {
  const check = (name: string, subject: Given, line: AudioFormat, run: (probe: SttProbe) => Promise<void>) => ({
    name,
    async run() {
      const provider = 'open' in subject ? subject : createStt(sttConfig.parse(subject), NO_INFERENCE);
      await provider.prepare?.(options.language ?? 'en');
      const probe = new SttProbe(provider, line, options);
      await run(probe).finally(() => probe.stream.close());
    },
  });
  const assertSaidOnce = (text: string) =>
    assert.equal(text.match(new RegExp(options.says, 'gi'))?.length, 1, `Expected ${options.says} once in "${text}"`);

  const checks = [
    check(
      'transcribes each utterance on a telephone line once, from the moment it opens',
      given,
      TELEPHONE,
      async (probe) => {
        assertSaidOnce(await probe.transcribe());
        assertSaidOnce(await probe.transcribe());
        for (const { final, endOfSpeech, audioEndMs = 0 } of probe.transcripts) {
          assert.ok(final || !endOfSpeech, 'A transcript that is not final has endOfSpeech');
          assert.ok(
            audioEndMs >= 0 && audioEndMs <= probe.writtenMs + 1,
            `audioEndMs ${audioEndMs} is outside the audio`,
          );
        }
      },
    ),
    check('transcribes a wideband line', given, pcm16(16_000), async (probe) =>
      assertSaidOnce(await probe.transcribe()),
    ),
    check('is silent once closed, even with a transcript pending', given, TELEPHONE, async (probe) => {
      await probe.speak();
      probe.stream.close();
      await assertNoMore('close()', () => probe.calls);
    }),
  ];
  if (!options.broken) return checks;
  const failure = check('reports a failure once, as a ProviderError', options.broken, TELEPHONE, async (probe) => {
    await probe.speak();
    await waitFor('an error', () => probe.errors.length > 0);
    assertProviderError(probe.errors[0]);
    await assertNoMore('error()', () => probe.calls);
    assert.equal(probe.errors.length, 1, 'The failure was reported more than once');
  });
  return [...checks, failure];
}
