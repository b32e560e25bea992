import { type AudioFormat, convertAudio, durationMs, pcm16, silence, writeWav } from '@trunkline/audio';
import { z } from 'zod';
import { hostedConfig, isVendorHost } from '../account.ts';
import { DEFAULT_HOSTED_MODELS } from '../default-models.ts';
import { defineProvider } from '../definition.ts';
import { primaryLanguage } from '../language.ts';
import { type Transcribe, UtteranceStream } from '../local/stt-stream.ts';
import { Endpoint } from '../transport/endpoint.ts';
import { connectionWarmer, requestServiceJson } from '../transport/http.ts';
import { Preflight } from '../transport/preflight.ts';
import { withoutPromptEcho } from './prompt-echo.ts';
import { lookUpModel, OPENAI, takesLanguageList } from './vendor.ts';

const DEFAULT_MODEL = DEFAULT_HOSTED_MODELS.stt.openai;
/** The service refuses audio that is shorter than this. */
const MIN_AUDIO_MS = 100;
const PREFLIGHT_AUDIO_MS = 300;

export const openAiTranscription = defineProvider({
  stage: 'stt',
  vendor: OPENAI,
  defaultModels: [DEFAULT_MODEL],
  config: hostedConfig('openai', OPENAI, {
    model: z.string().min(1).optional().describe(`The service's name for the model. Default: ${DEFAULT_MODEL}.`),
    prompt: z.string().optional().describe('Text that shows the model which names and words to expect.'),
  }),
  lookUpModels: ({ model = DEFAULT_MODEL, ...account }, signal) => lookUpModel(OPENAI, { ...account, model }, signal),
  create(config) {
    const endpoint = new Endpoint(OPENAI, config);
    const url = endpoint.url('/audio/transcriptions');
    const warm = connectionWarmer(endpoint);
    const preflight = new Preflight(endpoint);
    const { model = DEFAULT_MODEL, prompt } = config;
    // A compatible server maps the default model name to a model of its own, which takes `language`.
    const languageField =
      takesLanguageList(model) && (config.model || isVendorHost(OPENAI, config)) ? 'languages[]' : 'language';

    async function post(wav: Blob, fields: Record<string, string>, signal: AbortSignal): Promise<string> {
      const form = new FormData();
      form.set('file', wav, 'speech.wav');
      for (const [name, value] of Object.entries(fields)) form.set(name, value);
      const encoded = new Response(form);
      const body = new Uint8Array(await encoded.arrayBuffer());
      const contentType = String(encoded.headers.get('content-type'));
      const answer = await requestServiceJson<{ text?: unknown } | null>(endpoint, { url, body, contentType, signal });
      if (typeof answer?.text !== 'string') throw endpoint.error('sent an answer without a transcript');
      return answer.text.trim();
    }

    async function transcribe(audio: Uint8Array, format: AudioFormat, language: string, signal: AbortSignal) {
      const audioMs = durationMs(format, audio.length);
      if (audioMs < MIN_AUDIO_MS) return '';
      // Not every server reads G.711 in a WAV file.
      const pcm = pcm16(format.sampleRate);
      const wav = new Blob([writeWav(pcm, convertAudio(format, pcm, audio))], { type: 'audio/wav' });
      const fields = { model, [languageField]: primaryLanguage(language) };
      const unprompted = () => post(wav, fields, signal);
      if (!prompt) return unprompted();
      return withoutPromptEcho(await post(wav, { ...fields, prompt }, signal), { prompt, audioMs }, unprompted);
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
          preflight.run({ format, language }, (signal) => send(silence(format, PREFLIGHT_AUDIO_MS), signal));
        return Object.assign(new UtteranceStream(format, send, listener), { accepted });
      },
    };
  },
});
