import { httpRefusal } from './refusals.ts';
import { BadRequest, keyAfter, oneOf, type SocketService, sampleRateOf } from './service.ts';
import { SimulatedSynthesiser, speechMsOf, timeWords } from './synthesiser.ts';

interface Generation {
  context_id: string;
  cancel?: boolean;
  model_id?: string;
  voice?: unknown;
  transcript?: string;
  continue?: boolean;
  flush?: boolean;
  add_timestamps?: boolean;
  output_format?: { container: string; encoding: string; sample_rate: number };
}

const ENCODINGS = { pcm_s16le: 'pcm16', pcm_mulaw: 'mulaw', pcm_alaw: 'alaw' } as const;
const RATES = [8000, 16_000, 22_050, 24_000, 44_100, 48_000];
const DENIALS = {
  key: { error_code: null, title: 'Unauthorized', message: 'Invalid API key.' },
  limit: {
    error_code: 'concurrency_limited',
    title: 'Too many concurrent requests',
    message: 'Over the concurrency limit.',
  },
};

export const cartesiaService: SocketService<Generation> = {
  stage: 'tts',
  path: /^\/tts\/websocket$/,
  keyOf: (headers, url) => headers['x-api-key'] ?? keyAfter('Bearer')(headers) ?? url.searchParams.get('api_key'),
  refusal: (denial) => httpRefusal(denial, DENIALS[denial.kind]),
  accept(peer, headers) {
    if (!headers['cartesia-version'] && !peer.url.searchParams.has('cartesia_version')) {
      throw new BadRequest('Cartesia-Version is required');
    }
    const contexts = new Map<string, { synthesiser: SimulatedSynthesiser; spokenMs: number; flushes: number }>();
    const cancel = (id: string) => {
      peer.counters.aborted += contexts.get(id)?.synthesiser.cancel() ?? 0;
      contexts.delete(id);
    };
    const generate = (request: Generation) => {
      const { context_id, transcript: text = '', output_format: output } = request;
      if (!request.model_id || !request.voice) throw new BadRequest('model_id and voice are required');
      oneOf('container', output?.container, { raw: true });
      const format = {
        encoding: oneOf('encoding', output?.encoding, ENCODINGS),
        sampleRate: sampleRateOf(output?.sample_rate, RATES),
      };
      const context = contexts.get(context_id) ?? {
        synthesiser: new SimulatedSynthesiser(peer),
        spokenMs: 0,
        flushes: 0,
      };
      contexts.set(context_id, context);
      const offsetMs = context.spokenMs;
      context.spokenMs += speechMsOf(text);
      if (text.trim()) peer.counters.requests++;
      const head = `{"type":"chunk","context_id":${JSON.stringify(context_id)},"status_code":206,"done":false,"step_time":20,"data":"`;
      context.synthesiser.speak({
        text,
        format,
        chunk({ base64 }, fromMs) {
          peer.send(`${head}${base64}"}`);
          if (fromMs > 0 || !request.add_timestamps) return;
          const words = timeWords(text);
          const word_timestamps = {
            words: words.map((word) => word.text),
            start: words.map((word) => (offsetMs + word.startMs) / 1000),
            end: words.map((word) => (offsetMs + word.endMs) / 1000),
          };
          peer.send({ type: 'timestamps', context_id, status_code: 206, done: false, word_timestamps });
        },
        denied() {
          contexts.delete(context_id);
          peer.send({ type: 'error', context_id, status_code: 429, done: true, ...DENIALS.limit });
        },
        done() {
          if (request.flush)
            peer.send({
              type: 'flush_done',
              context_id,
              status_code: 206,
              done: false,
              flush_done: true,
              flush_id: ++context.flushes,
            });
          if (request.continue) return;
          contexts.delete(context_id);
          peer.send({ type: 'done', context_id, status_code: 200, done: true });
        },
      });
    };
    return {
      message(request) {
        if (request.cancel) return cancel(request.context_id);
        try {
          generate(request);
        } catch (error) {
          if (!(error instanceof BadRequest)) throw error;
          peer.send({
            type: 'error',
            context_id: request.context_id,
            status_code: 400,
            done: true,
            title: 'Invalid request',
            message: error.message,
          });
        }
      },
      closed: () => [...contexts.keys()].forEach(cancel),
    };
  },
};
