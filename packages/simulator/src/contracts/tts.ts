import assert from 'node:assert/strict';
import { type AudioFormat, decode, durationMs, pcm16, TELEPHONE } from '@trunkline/audio';
import type { TimedWord, TtsProvider, Voice } from '@trunkline/core';
import { createTts, ttsConfig } from '@trunkline/providers';
import type { z } from 'zod';
import { rms } from '../caller/noise.ts';
import {
  assertNoMore,
  assertProviderError,
  type ContractCheck,
  type ContractOptions,
  NO_INFERENCE,
  waitFor,
} from './check.ts';

type Given = TtsProvider | z.input<typeof ttsConfig>;

export interface TtsContractOptions extends ContractOptions<Given> {
  /** A sentence in the language that takes about two seconds to say. */
  readonly text?: string;
}

/** One utterance, and all that its listener was told. */
class TtsProbe {
  readonly chunks: Uint8Array[] = [];
  readonly words: TimedWord[] = [];
  readonly errors: unknown[] = [];
  readonly utterance;
  dones = 0;

  constructor(voice: Voice, text: string, continues = false) {
    this.utterance = voice.speak(
      text,
      {
        audio: (audio) => this.chunks.push(audio),
        words: (words) => this.words.push(...words),
        done: () => this.dones++,
        error: (error) => this.errors.push(error),
      },
      continues,
    );
    assert.equal(this.calls, 0, 'The listener was called before speak() returned');
  }

  get calls(): number {
    return this.chunks.length + this.words.length + this.errors.length + this.dones;
  }

  /** Waits for the end, checks the speech, and returns how long it is. */
  async speechMs(format: AudioFormat): Promise<number> {
    await waitFor('done()', () => this.dones + this.errors.length > 0);
    assert.ifError(this.errors[0]);
    const audio = Buffer.concat(this.chunks);
    const ms = durationMs(format, audio.length);
    const level = rms(decode(format, audio));
    assert.notEqual(audio.toString('latin1', 0, 4), 'RIFF', 'The audio starts with a WAV header');
    // Audio in another encoding than the one promised decodes to loud noise.
    assert.ok(level > 0.005 && level < 0.4, `An RMS level of ${level.toFixed(3)} is not speech in ${format.encoding}`);
    let startMs = 0;
    for (const word of this.words) {
      assert.ok(
        word.startMs >= startMs && word.endMs >= word.startMs && word.endMs <= ms + 200,
        `"${word.text}" is mistimed`,
      );
      startMs = word.startMs;
    }
    return ms;
  }
}

export function ttsContract(given: Given, options: TtsContractOptions = {}): ContractCheck[] {
  const { language = 'en', text = 'Your table is ready at seven tonight.', broken } = options;
  const check = (
    name: string,
    subject: Given,
    line: AudioFormat,
    run: (voice: Voice, format: AudioFormat) => Promise<void>,
  ) => ({
    name,
    async run() {
      const provider = 'open' in subject ? subject : createTts(ttsConfig.parse(subject), NO_INFERENCE);
      await provider.prepare?.(language);
      const format = provider.formatFor(line);
      const voice = provider.open({ format, language });
      await run(voice, format).finally(() => voice.close());
    },
  });
  const speaks = async (voice: Voice, format: AudioFormat) => {
    const probe = new TtsProbe(voice, text);
    const ms = await probe.speechMs(format);
    assert.ok(ms > 1000 && ms < 4000, `The sentence lasts ${Math.round(ms)} ms at ${format.sampleRate} Hz`);
    await assertNoMore('done()', () => probe.calls);
    assert.equal(probe.dones, 1, 'done() was called more than once');
  };

  const checks = [
    check('speaks to a telephone line in the format that it names', given, TELEPHONE, speaks),
    check('speaks to a wideband line in the format that it names', given, pcm16(24_000), speaks),
    check('keeps the audio of two sentences apart', given, TELEPHONE, async (voice, format) => {
      const [long, short] = [new TtsProbe(voice, `${text} ${text}`), new TtsProbe(voice, text, true)];
      assert.ok(
        (await long.speechMs(format)) > 1.4 * (await short.speechMs(format)),
        'The longer text has too little audio',
      );
    }),
    check('is silent once cancelled, and speaks the next sentence clean', given, TELEPHONE, async (voice, format) => {
      const cut = new TtsProbe(voice, `${text} ${text} ${text}`);
      await waitFor('audio', () => cut.calls > 0);
      cut.utterance.cancel();
      const { calls } = cut;
      await speaks(voice, format);
      assert.equal(cut.calls, calls, 'The listener was called after cancel()');
    }),
    check('is silent once closed', given, TELEPHONE, async (voice) => {
      const probe = new TtsProbe(voice, text);
      voice.close();
      await assertNoMore('close()', () => probe.calls);
    }),
  ];
  if (!broken) return checks;
  const failure = check(
    'reports a failure to each sentence once, as a ProviderError',
    broken,
    TELEPHONE,
    async (voice) => {
      for (const continues of [false, true]) {
        const probe = new TtsProbe(voice, text, continues);
        await waitFor('an error', () => probe.calls > 0);
        assertProviderError(probe.errors[0]);
        await assertNoMore('error()', () => probe.calls);
        assert.equal(probe.calls, 1, 'More than the error was reported');
      }
    },
  );
  return [...checks, failure];
}
