import { type AudioFormat, convertAudio, durationMs, pcm16, silence, writeWav } from '@trunkline/audio';
import { z } from 'zod';
import { hostedConfig } from '../account.ts';
import { defineProvider } from '../definition.ts';
import { primaryLanguage } from '../language.ts';
import { type Transcribe, UtteranceStream } from '../local/stt-stream.ts';
import { modelSetting } from '../settings.ts';
import { Endpoint } from '../wire/endpoint.ts';
import { connectionWarmer, request } from '../wire/http.ts';
import { Trials } from '../wire/trial.ts';
import { OPENAI } from './vendor.ts';

/** The service refuses anything shorter. */
const MIN_AUDIO_MS = 100;
const TRIAL_AUDIO_MS = 300;

export const openAiTranscription = defineProvider({
  stage: 'stt',
  config: hostedConfig('openai', OPENAI, {
    model: modelSetting('gpt-4o-mini-transcribe'),
    prompt: z.string().optional().describe('Text that shows the model which names and words to expect.'),
  }),
  create(config) {
    const endpoint = new Endpoint(OPENAI, config);
    const url = endpoint.url('/audio/transcriptions');
    const warm = connectionWarmer(endpoint);
    const trials = new Trials(endpoint);

    async function transcribe(audio: Uint8Array, format: AudioFormat, language: string, signal: AbortSignal) {
      if (durationMs(format, audio.length) < MIN_AUDIO_MS) return '';
      // Not every server reads G.711 in a WAV file.
      const pcm = pcm16(format.sampleRate);
      const form = new FormData();
      form.set(
        'file',
        new Blob([writeWav(pcm, convertAudio(format, pcm, audio))], { type: 'audio/wav' }),
        'speech.wav',
      );
      form.set('model', config.model);
      form.set('language', primaryLanguage(language));
      if (config.prompt) form.set('prompt', config.prompt);
      const encoded = new Response(form);
      const body = new Uint8Array(await encoded.arrayBuffer());
      const answer: Buffer[] = [];
      const contentType = String(encoded.headers.get('content-type'));
      await request(endpoint, { url, body, contentType, signal, onData: (data) => answer.push(data) });
      try {
        return (JSON.parse(Buffer.concat(answer).toString()) as { text: string }).text.trim();
      } catch (error) {
        throw endpoint.unreadable(error);
      }
    }

    return {
      name: endpoint.name,
      local: endpoint.local,
      alwaysAnswers: true,
      formatFor: (line) => line,
      open({ format, language }, listener) {
        warm();
        const send: Transcribe = (audio, signal) => transcribe(audio, format, language, signal);
        const accepted = () =>
          trials.run({ format, language }, (signal) => send(silence(format, TRIAL_AUDIO_MS), signal));
        return Object.assign(new UtteranceStream(format, send, listener), { accepted });
      },
    };
  },
});
