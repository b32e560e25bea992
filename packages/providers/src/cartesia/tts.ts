import { pcm16 } from '@trunkline/audio';
import { primaryLanguage, type TtsProvider } from '@trunkline/core';
import { z } from 'zod';
import { hostedConfig, type Vendor } from '../account.ts';
import { DEFAULT_HOSTED_MODELS } from '../default-models.ts';
import { defineProvider } from '../definition.ts';
import { forcedSampleRate, modelSetting } from '../settings.ts';
import { Endpoint } from '../transport/endpoint.ts';
import { closestFormat } from '../transport/formats.ts';
import { Preflight } from '../transport/preflight.ts';
import { SocketVoice, VoiceConnections } from '../transport/socket-voice.ts';
import type { ActiveUtterances } from '../transport/voice-connection.ts';

type CartesiaMessage = { context_id?: string } & (
  | { type: 'chunk'; data: string }
  | { type: 'timestamps'; word_timestamps?: { words: string[]; start: number[]; end: number[] } }
  | { type: 'done' }
  | { type: 'error'; status_code?: number; message?: string; error?: string }
);

const VENDOR: Vendor = {
  url: 'wss://api.cartesia.ai/tts/websocket',
  keyVariable: 'CARTESIA_API_KEY',
  headers: { 'cartesia-version': '2026-03-01' },
  authorise: (key) => ({ 'x-api-key': key }),
};
const ENCODINGS = { pcm16: 'pcm_s16le', mulaw: 'pcm_mulaw', alaw: 'pcm_alaw' };
const LANGUAGES =
  'ar bg bn cs da de el en es fi fr gu he hi hr hu id it ja ka kn ko ml mr ms nl no or pa pl pt ro ru sk sv ta te th tl tr uk ur vi zh';

function receive(endpoint: Endpoint, utterances: ActiveUtterances, message: CartesiaMessage): void {
  const id = message.context_id;
  if (message.type === 'chunk') utterances.get(id)?.audio(Buffer.from(message.data, 'base64'));
  else if (message.type === 'done') utterances.end(id)?.done();
  else if (message.type === 'timestamps' && message.word_timestamps) {
    const { words, start, end } = message.word_timestamps;
    const ms = (seconds = 0) => Math.round(seconds * 1000);
    utterances.get(id)?.words(words.map((text, i) => ({ text, startMs: ms(start[i]), endMs: ms(end[i]) })));
  } else if (message.type === 'error') {
    const error = endpoint.refusal(message.status_code ?? 500, message.message ?? message.error ?? '');
    if (!id) throw error;
    utterances.end(id)?.error(error);
  }
}

export const cartesiaTts = defineProvider({
  stage: 'tts',
  vendor: VENDOR,
  defaultModels: [DEFAULT_HOSTED_MODELS.tts.cartesia],
  template: { settings: "voice: process.env.CARTESIA_VOICE ?? ''", variables: ['CARTESIA_VOICE'] },
  config: hostedConfig('cartesia', VENDOR, {
    model: modelSetting(DEFAULT_HOSTED_MODELS.tts.cartesia),
    voice: z.string({ error: "Give the id of a voice from Cartesia's library" }).min(1).describe("The voice's id."),
    sampleRate: forcedSampleRate,
    speed: z.number().min(0.6).max(1.5).optional().describe('The speaking rate, where 1 is the natural pace.'),
  }),
  languages: ({ model }) => (/^sonic-3(\.5)?(-|$)/.test(model) ? LANGUAGES.split(' ') : undefined),
  create(config) {
    const endpoint = new Endpoint(VENDOR, config);
    const url = endpoint.url();
    const shared = new VoiceConnections<CartesiaMessage>();
    const preflight = new Preflight(endpoint);
    const provider: TtsProvider = {
      name: endpoint.name,
      local: endpoint.local,
      formatFor: (line) =>
        config.sampleRate
          ? pcm16(config.sampleRate)
          : closestFormat(line, ['mulaw', 'alaw'], [8000, 16_000, 22_050, 24_000, 44_100, 48_000]),
      open({ format, language }) {
        // Each utterance has a context of its own: a context expires a second after its last audio, and an open one
        // counts against the account's concurrency.
        const settings = {
          model_id: config.model,
          voice: { mode: 'id', id: config.voice },
          language: primaryLanguage(language),
          output_format: { container: 'raw', encoding: ENCODINGS[format.encoding], sample_rate: format.sampleRate },
          generation_config: config.speed === undefined ? undefined : { speed: config.speed },
          add_timestamps: true,
          max_buffer_delay_ms: 0,
          continue: false,
        };
        return new SocketVoice<CartesiaMessage>(endpoint, {
          url,
          shared,
          preflight: () => preflight.speak(provider, { format, language }),
          isFatalClose: (code) => code === 1008,
          protocol: (utterances) => ({
            speak: (id, transcript) => [{ ...settings, context_id: id, transcript }],
            cancel: (id) => [{ context_id: id, cancel: true }],
            message: (message) => receive(endpoint, utterances, message),
          }),
        });
      },
    };
    return provider;
  },
});
