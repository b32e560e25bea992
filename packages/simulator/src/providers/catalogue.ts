import { anthropicService } from './anthropic.ts';
import { assemblyAiService } from './assemblyai.ts';
import { cartesiaService } from './cartesia.ts';
import { deepgramAuraService, deepgramFluxService, deepgramListenService } from './deepgram.ts';
import { elevenLabsService } from './elevenlabs.ts';
import { miniCpmService, moshiService } from './full-duplex.ts';
import { ollamaLoadService } from './models.ts';
import { openAiChatService, openAiSpeechService, openAiTranscriptionService } from './openai.ts';
import { openAiRealtimeService } from './realtime.ts';
import type { HttpService, SocketService } from './service.ts';

const MODEL = { model: 'simulated' } as const;
const VOICE = { voice: 'simulated' } as const;

/** For each provider's name in the config: the service that simulates it, the path of its `url`, and its required settings. */
const CATALOGUE = {
  stt: {
    deepgram: [deepgramListenService, '/v1/listen', {}],
    flux: [deepgramFluxService, '/v2/listen', {}],
    assemblyai: [assemblyAiService, '/v3/ws', {}],
    openai: [openAiTranscriptionService, '/v1', {}],
  },
  llm: {
    openai: [openAiChatService, '/v1', MODEL],
    anthropic: [anthropicService, '/v1', MODEL],
    groq: [openAiChatService, '/v1', MODEL],
    gemini: [openAiChatService, '/v1', MODEL],
    ollama: [openAiChatService, '/v1', MODEL],
  },
  tts: {
    cartesia: [cartesiaService, '/tts/websocket', VOICE],
    elevenlabs: [elevenLabsService, '/v1/text-to-speech', VOICE],
    aura: [deepgramAuraService, '/v1/speak', {}],
    openai: [openAiSpeechService, '/v1', MODEL],
  },
  sts: {
    'openai-realtime': [openAiRealtimeService, '/v1/realtime', {}],
    minicpm: [miniCpmService, '/backend', {}],
    moshi: [moshiService, '/api/chat', {}],
  },
} as const;

type Entry = readonly [service: SocketService | HttpService, path: string, settings: object];
type StageConfigs<Stage> = {
  readonly [Name in keyof Stage]: {
    readonly provider: Name;
    readonly apiKey: string;
    readonly url: string;
  } & (Stage[Name] extends Entry ? Stage[Name][2] : never);
};

const services = Object.values(CATALOGUE).flatMap((stage) => Object.values<Entry>(stage).map(([service]) => service));
export const SOCKET_SERVICES = services.filter((service) => 'accept' in service);
export const HTTP_SERVICES = [...services.filter((service) => 'answer' in service), ollamaLoadService];

export type Configs = ReturnType<typeof configsFor>;

/** Builds the provider configs that point Trunkline at each simulated service. */
export function configsFor(port: number, apiKey: string, secure: boolean) {
  const configsOf = <Stage extends Record<string, Entry>>(stage: Stage) => {
    const entries = Object.entries(stage).map(([provider, [service, path, settings]]) => {
      const url = `${'accept' in service ? 'ws' : 'http'}${secure ? 's' : ''}://127.0.0.1:${port}${path}`;
      return [provider, { provider, apiKey, url, ...settings }];
    });
    return Object.fromEntries(entries) as StageConfigs<Stage>;
  };
  const { stt, llm, tts, sts } = CATALOGUE;
  const configs = { stt: configsOf(stt), llm: configsOf(llm), tts: configsOf(tts), sts: configsOf(sts) };
  return { configs, agent: { stt: configs.stt.deepgram, llm: configs.llm.openai, tts: configs.tts.cartesia } };
}
