import { type AudioFormat, pcm16, TELEPHONE } from '@trunkline/audio';
import { STANDARD } from './script.ts';
import { type Denial, oneOf, type SocketPeer, type SocketService } from './service.ts';
import { SimulatedSynthesiser } from './synthesiser.ts';

interface Input {
  context_id?: string;
  text?: string;
  voice_settings?: unknown;
  flush?: boolean;
  close_context?: boolean;
  close_socket?: boolean;
}

const FORMATS: Record<string, AudioFormat> = {
  ulaw_8000: TELEPHONE,
  alaw_8000: { encoding: 'alaw', sampleRate: 8000 },
  ...Object.fromEntries([8000, 16_000, 22_050, 24_000, 44_100].map((rate) => [`pcm_${rate}`, pcm16(rate)])),
};
const MAX_CONTEXTS = 5;
const BUFFERED_CHARACTERS = 120;
const CHARACTER_MS = STANDARD.speechMsPerCharacter;

/** The characters that start in a chunk, timed from the chunk's own start. A word may span two chunks. */
function align(text: string, fromMs: number, toMs: number, snakeCase = false) {
  const first = Math.ceil(fromMs / CHARACTER_MS);
  const chars = text
    .trim()
    .slice(first, Math.ceil(toMs / CHARACTER_MS))
    .split('');
  const prefix = snakeCase ? 'chars' : 'char';
  return {
    chars,
    [`${prefix}StartTimesMs`]: chars.map((_, i) => (first + i) * CHARACTER_MS - fromMs),
    [`${prefix}DurationsMs`]: chars.map(() => CHARACTER_MS),
  };
}

const DENIALS = {
  key: { error: 'invalid_api_key', message: 'Invalid API key' },
  limit: { error: 'too_many_concurrent_requests', message: 'Too many concurrent requests' },
};

function refuse(peer: SocketPeer, { kind }: Denial): void {
  peer.send({ ...DENIALS[kind], code: 1008 });
  peer.close(1008, DENIALS[kind].message);
}

export const elevenLabsService: SocketService<Input> = {
  stage: 'tts',
  path: /^\/v1\/text-to-speech\/[^/]+\/multi-stream-input$/,
  keyOf: (headers) => headers['xi-api-key'],
  // The service says nothing until it is asked to speak.
  deny: (peer, denial) => ({ message: ({ text }) => text?.trim() && refuse(peer, denial), closed() {} }),
  accept(peer) {
    const query = peer.url.searchParams;
    const format = oneOf('output_format', query.get('output_format'), FORMATS);
    const contexts = new Map<string, { synthesiser: SimulatedSynthesiser; pending: string }>();
    const { snakeCase } = peer.script;
    const [idField, finalField] = snakeCase ? ['context_id', 'is_final'] : ['contextId', 'isFinal'];
    return {
      message({ context_id: contextId = 'default', ...input }) {
        if (input.close_socket) return peer.close(1000);
        if (contexts.has(contextId) && input.voice_settings) return peer.close(1008, 'voice_settings must come first');
        if (!contexts.has(contextId) && input.text === undefined) return;
        const context = contexts.get(contextId) ?? { synthesiser: new SimulatedSynthesiser(peer), pending: '' };
        contexts.set(contextId, context);
        if (contexts.size > MAX_CONTEXTS) return peer.close(1008, 'max_active_conversations');
        context.pending += input.text ?? '';
        const text = context.pending;
        if (text.trim() && (input.flush || query.get('auto_mode') === 'true' || text.length >= BUFFERED_CHARACTERS)) {
          context.pending = '';
          peer.counters.requests++;
          context.synthesiser.speak({
            text,
            format,
            denied: (denial) => refuse(peer, denial),
            chunk({ base64 }, fromMs, toMs) {
              const alignment = align(text, fromMs, toMs, snakeCase);
              peer.send({
                audio: base64,
                [finalField]: null,
                [idField]: contextId,
                alignment,
                normalizedAlignment: alignment,
              });
            },
          });
        }
        if (!input.close_context) return;
        // What was flushed is still spoken.
        contexts.delete(contextId);
        context.synthesiser.speak({
          text: '',
          format,
          chunk() {},
          done: () => peer.send({ audio: null, [finalField]: true, [idField]: contextId }),
        });
      },
      closed() {},
    };
  },
};
