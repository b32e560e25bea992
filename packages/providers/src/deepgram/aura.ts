import { hostedConfig } from '../account.ts';
import { DEFAULT_HOSTED_MODELS } from '../default-models.ts';
import { defineProvider } from '../definition.ts';
import { modelSetting } from '../settings.ts';
import { Endpoint } from '../transport/endpoint.ts';
import { closestFormat } from '../transport/formats.ts';
import { SocketVoice } from '../transport/socket-voice.ts';
import type { ActiveUtterances, SynthesisProtocol } from '../transport/voice-connection.ts';
import { deepgram, formatQuery, isFatalClose, isRateLimit } from './service.ts';

interface AuraMessage {
  type: string;
  code?: string;
  description?: string;
}

const VENDOR = deepgram('/v1/speak');
const FLUSHES_PER_MINUTE = 20;
/** The service closes a socket after an hour. */
const MAX_AGE_MS = 55 * 60_000;

/** Aura's audio messages carry no utterance id, so they are matched to utterances by order. */
function protocol(endpoint: Endpoint, utterances: ActiveUtterances): SynthesisProtocol<AuraMessage> {
  const openedAt = performance.now();
  let queue: string[] = [];
  let flushedAt: number[] = [];
  let clearsPending = 0;
  return {
    speak(id, text) {
      queue.push(id);
      flushedAt = [...flushedAt.filter((at) => at > performance.now() - 61_000), performance.now()];
      return [{ type: 'Speak', text }, { type: 'Flush' }];
    },
    cancel() {
      // `Clear` stops every queued utterance, so the message is sent only when all of them have been cancelled.
      if (queue.some((id) => utterances.get(id))) return [];
      queue = [];
      clearsPending++;
      return [{ type: 'Clear' }];
    },
    binary(audio) {
      if (clearsPending === 0) utterances.get(queue[0])?.audio(audio);
    },
    message({ type, code, description }) {
      if (type === 'Cleared') clearsPending = Math.max(0, clearsPending - 1);
      if (type === 'Flushed' && clearsPending === 0) utterances.end(queue.shift())?.done();
      // A refused flush is only a warning, after which the order above would be wrong.
      const rateLimited = type === 'Warning' && /flush/i.test(`${code} ${description}`);
      if (type === 'Error' || rateLimited) throw endpoint.error(`${code} ${description}`, { rateLimited });
    },
    exhausted: () => flushedAt.length >= FLUSHES_PER_MINUTE || performance.now() - openedAt > MAX_AGE_MS,
  };
}

export const deepgramAura = defineProvider({
  stage: 'tts',
  vendor: VENDOR,
  defaultModels: [DEFAULT_HOSTED_MODELS.tts.aura],
  config: hostedConfig('aura', VENDOR, {
    model: modelSetting(DEFAULT_HOSTED_MODELS.tts.aura).describe('The voice. Its name ends in its language.'),
  }),
  languages: ({ model }) => /-([a-z]{2})$/.exec(model)?.slice(1),
  create(config) {
    const endpoint = new Endpoint(VENDOR, config);
    return {
      name: endpoint.name,
      local: endpoint.local,
      formatFor: (line) => closestFormat(line, ['mulaw', 'alaw'], [8000, 16_000, 24_000, 48_000]),
      open: ({ format }) =>
        new SocketVoice(endpoint, {
          url: endpoint.url('', { model: config.model, ...formatQuery(format) }),
          closeMessage: JSON.stringify({ type: 'Close' }),
          isFatalClose,
          isRateLimit,
          protocol: (utterances) => protocol(endpoint, utterances),
        }),
    };
  },
});
