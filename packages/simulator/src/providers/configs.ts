export type Configs = ReturnType<typeof configsFor>;

/** What points Trunkline at each simulated service. */
export function configsFor(port: number, apiKey: string, secure: boolean) {
  const origin = `${secure ? 's' : ''}://127.0.0.1:${port}`;
  const ws = (path: string) => ({ apiKey, url: `ws${origin}${path}` });
  const http = { apiKey, url: `http${origin}/v1` };
  const named = { ...http, model: 'simulated' };
  const configs = {
    stt: {
      deepgram: { provider: 'deepgram', ...ws('/v1/listen') },
      flux: { provider: 'flux', ...ws('/v2/listen') },
      assemblyai: { provider: 'assemblyai', ...ws('/v3/ws') },
      openai: { provider: 'openai', ...http },
    },
    llm: {
      openai: { provider: 'openai', ...named },
      anthropic: { provider: 'anthropic', ...named },
      groq: { provider: 'groq', ...named },
      gemini: { provider: 'gemini', ...named },
      ollama: { provider: 'ollama', ...named },
    },
    tts: {
      cartesia: { provider: 'cartesia', ...ws('/tts/websocket'), voice: 'simulated' },
      elevenlabs: { provider: 'elevenlabs', ...ws('/v1/text-to-speech'), voice: 'simulated' },
      aura: { provider: 'aura', ...ws('/v1/speak') },
      openai: { provider: 'openai', ...named },
    },
    sts: {
      'openai-realtime': { provider: 'openai-realtime', ...ws('/v1/realtime') },
      minicpm: { provider: 'minicpm', ...ws('/backend') },
      moshi: { provider: 'moshi', ...ws('/api/chat') },
    },
  } as const;
  return { configs, agent: { stt: configs.stt.deepgram, llm: configs.llm.openai, tts: configs.tts.cartesia } };
}
