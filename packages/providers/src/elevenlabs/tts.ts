import { type AudioFormat, durationMs } from '@trunkline/audio';
import { primaryLanguage, type TtsProvider } from '@trunkline/core';
import { z } from 'zod';
import { hostedConfig, type Vendor } from '../account.ts';
import { DEFAULT_HOSTED_MODELS } from '../default-models.ts';
import { defineProvider } from '../definition.ts';
import { modelSetting } from '../settings.ts';
import { Endpoint } from '../transport/endpoint.ts';
import { closestFormat } from '../transport/formats.ts';
import { Preflight } from '../transport/preflight.ts';
import { SocketVoice } from '../transport/socket-voice.ts';
import type { ActiveUtterances, SynthesisProtocol } from '../transport/voice-connection.ts';
import { type Alignment, WordTimer } from './word-timer.ts';

interface ElevenLabsMessage {
  contextId?: string;
  /** For some voices, the service sends these two fields in snake case. */
  context_id?: string;
  is_final?: boolean | null;
  audio?: string | null;
  /** Not `normalizedAlignment`, which may turn other scripts into Latin letters. */
  alignment?: Alignment | null;
  isFinal?: boolean | null;
  error?: string;
  message?: string;
}

const VENDOR: Vendor = {
  url: 'wss://api.elevenlabs.io/v1/text-to-speech',
  keyVariable: 'ELEVENLABS_API_KEY',
  authorise: (key) => ({ 'xi-api-key': key }),
};
const PREFIXES = { pcm16: 'pcm', mulaw: 'ulaw', alaw: 'alaw' };
const MULTILINGUAL = 'ar bg cs da de el en es fi fil fr hi hr id it ja ko ms nl pl pt ro ru sk sv ta tr uk zh'.split(
  ' ',
);
/** Only these models take a `language_code`. */
const TAKES_LANGUAGE_CODE = /^eleven_(flash|turbo)_v2_5$/;
/** The service gives code 1008 to wrong keys and spent quotas, but also to limits that pass. */
const RATE_LIMIT = /concurren|max_active|simultaneous|busy|rate.limit/i;
const TIMEOUT = /timeout/i;

function languagesOf(model: string): readonly string[] | undefined {
  if (TAKES_LANGUAGE_CODE.test(model)) return [...MULTILINGUAL, 'hu', 'no', 'vi'];
  if (/^eleven_(flash|turbo)_v2$/.test(model)) return ['en'];
  return model === 'eleven_multilingual_v2' ? MULTILINGUAL : undefined;
}

function protocol(
  endpoint: Endpoint,
  format: AudioFormat,
  speed: number | undefined,
  utterances: ActiveUtterances,
): SynthesisProtocol<ElevenLabsMessage> {
  const contexts = new Map<string | undefined, { timer: WordTimer; spokenMs: number }>();
  return {
    speak(id, text) {
      contexts.set(id, { timer: new WordTimer(), spokenMs: 0 });
      // Closing the context at once makes the service send `isFinal`, and keeps the socket under its limit of five open
      // contexts.
      return [
        { context_id: id, text: ' ', voice_settings: speed === undefined ? undefined : { speed } },
        { context_id: id, text: `${text} `, flush: true },
        { context_id: id, close_context: true },
      ];
    },
    cancel(id) {
      // Flushed text cannot be stopped, so the rest of its audio is dropped here.
      contexts.delete(id);
      return [];
    },
    message({
      context_id,
      contextId: id = context_id,
      is_final,
      isFinal = is_final,
      audio,
      alignment,
      error,
      message = '',
    }) {
      if (error) {
        const fatal = /api_key|quota|voice|model|auth|permission|payment/.test(error);
        throw endpoint.error(`${error} ${message}`, { fatal, rateLimited: !fatal && RATE_LIMIT.test(error) });
      }
      const context = contexts.get(id);
      if (!context) return;
      const words = alignment ? context.timer.push(alignment, context.spokenMs) : [];
      if (isFinal) words.push(...context.timer.flush());
      if (audio) {
        const bytes = Buffer.from(audio, 'base64');
        context.spokenMs += durationMs(format, bytes.length);
        utterances.get(id)?.audio(bytes);
      }
      if (words.length > 0) utterances.get(id)?.words(words);
      if (!isFinal) return;
      contexts.delete(id);
      utterances.end(id)?.done();
    },
  };
}

export const elevenLabsTts = defineProvider({
  stage: 'tts',
  vendor: VENDOR,
  defaultModels: [DEFAULT_HOSTED_MODELS.tts.elevenlabs],
  template: { settings: "voice: process.env.ELEVENLABS_VOICE ?? ''", variables: ['ELEVENLABS_VOICE'] },
  config: hostedConfig('elevenlabs', VENDOR, {
    model: modelSetting(DEFAULT_HOSTED_MODELS.tts.elevenlabs),
    voice: z.string({ error: "Give the id of a voice from ElevenLabs' library" }).min(1).describe("The voice's id."),
    speed: z.number().min(0.7).max(1.2).optional().describe('The speaking rate, where 1 is the natural pace.'),
  }),
  languages: ({ model }) => languagesOf(model),
  create(config) {
    const endpoint = new Endpoint(VENDOR, config);
    const preflight = new Preflight(endpoint);
    const provider: TtsProvider = {
      name: endpoint.name,
      local: endpoint.local,
      // Higher PCM rates need the dearer plans.
      formatFor: (line) => closestFormat(line, ['mulaw', 'alaw'], [8000, 16_000, 22_050, 24_000]),
      open: ({ format, language }) =>
        new SocketVoice(endpoint, {
          url: endpoint.url(`/${encodeURIComponent(config.voice)}/multi-stream-input`, {
            model_id: config.model,
            output_format: `${PREFIXES[format.encoding]}_${format.sampleRate}`,
            language_code: TAKES_LANGUAGE_CODE.test(config.model) ? primaryLanguage(language) : undefined,
            auto_mode: true,
            sync_alignment: true,
            // This is the longest timeout that the service allows. A socket that times out is replaced at once.
            inactivity_timeout: 180,
          }),
          closeMessage: JSON.stringify({ close_socket: true }),
          isFatalClose: (code, reason) => code === 1008 && !TIMEOUT.test(reason),
          isRateLimit: (_code, reason) => RATE_LIMIT.test(reason),
          preflight: () => preflight.speak(provider, { format, language }),
          protocol: (utterances) => protocol(endpoint, format, config.speed, utterances),
        }),
    };
    return provider;
  },
});
