import { ByteQueue, byteLengthOf, type PackedFormat, pcm16, silence } from '@trunkline/audio';
import { openTranscoder } from '@trunkline/worker/packing';
import { EnergyVad } from './energy-vad.ts';
import { replyTo, STANDARD } from './script.ts';
import { type Counters, keyAfter, type SocketPeer, type SocketService } from './service.ts';
import { speechMsOf, toneChunk } from './synthesiser.ts';

const OUTPUT = pcm16(24_000);
const ANSWER_AFTER_MS = 400;
const GIVE_WAY_MS = 300;

/** A model that takes one step for each stretch of audio: it answers a pause, and gives way to speech. */
class DuplexModel {
  readonly #peer: SocketPeer;
  readonly #vad: EnergyVad;
  #loudMs = 0;
  #loudUntilMs = 0;
  #unsaid = '';
  #unsaidMs = 0;

  constructor(peer: SocketPeer, format: PackedFormat) {
    this.#peer = peer;
    this.#vad = new EnergyVad(format, (startMs, endMs) => {
      this.#loudMs += endMs - startMs;
      this.#loudUntilMs = endMs;
    });
  }

  /** Gives the next `ms` of its reply, or nothing if it listens. */
  step(audio: Uint8Array, ms: number, prompt: string, forced = false): { text: string; ms: number } | undefined {
    this.#vad.push(audio);
    if (forced || this.#loudMs >= GIVE_WAY_MS) this.#unsaidMs = 0;
    if (!forced && this.#loudMs > 0 && this.#vad.heardMs - this.#loudUntilMs >= ANSWER_AFTER_MS) {
      if (this.#unsaidMs === 0) this.#begin(prompt);
      this.#loudMs = 0;
    }
    if (this.#unsaidMs === 0) return undefined;
    const saidMs = Math.min(ms, this.#unsaidMs);
    this.#unsaidMs -= saidMs;
    const cut = this.#unsaid.length - Math.floor(this.#unsaidMs / STANDARD.speechMsPerCharacter);
    const text = this.#unsaid.slice(0, cut);
    this.#unsaid = this.#unsaid.slice(cut);
    return { text, ms: saidMs };
  }

  #begin(prompt: string): void {
    this.#peer.counters.requests++;
    this.#unsaid = replyTo(this.#peer.script, {
      model: '',
      messages: [{ role: 'system', content: prompt }],
    }).text.trim();
    this.#unsaidMs = speechMsOf(this.#unsaid);
  }
}

interface OmniMessage {
  type: string;
  payload?: { mode?: string; system_prompt?: string };
  input?: { audio?: string; force_listen?: boolean };
}

const omniTaken = new WeakSet<Counters>();
/** A session that sends no prompt inherits the previous session's, as on the real server. */
const omniPrompts = new WeakMap<Counters, string>();

/** llama.cpp-omni: one step a second, and a second caller is closed without a word. */
export const miniCpmService: SocketService<OmniMessage> = {
  stage: 'sts',
  path: /^\/backend$/,
  keyOf: keyAfter('Bearer'),
  accept(peer) {
    const input = pcm16(16_000);
    const model = new DuplexModel(peer, input);
    const codecs = Promise.all([
      openTranscoder({ ...input, packing: 'float32' }, input),
      openTranscoder(OUTPUT, { ...OUTPUT, packing: 'float32' }),
    ]);
    const session_id = `session_${peer.serial}`;
    let prompt: string | undefined;
    let steps = 0;
    const fail = (reason: string) => {
      peer.send({ type: 'session.closed', session_id, reason });
      peer.close();
    };
    const step = async ({ audio, force_listen }: NonNullable<OmniMessage['input']>) => {
      if (!audio) return fail('missing_audio');
      const [unpack, pack] = await codecs;
      const said = model.step(unpack.push(Buffer.from(audio, 'base64')), 1000, prompt ?? '', force_listen);
      const ids = { session_id, response_id: `${session_id}_resp_${++steps}` };
      const delta = (kind: string, rest?: object) =>
        peer.send({ type: 'response.output.delta', kind, ...ids, ...rest });
      if (!said) return delta('listen');
      delta('text', { text: said.text });
      peer.send({ type: 'response.done', ...ids, text: said.text, audio: '', reason: 'turn_end' });
      delta('audio', { audio: Buffer.from(pack.push(toneChunk(OUTPUT, said.ms).bytes)).toString('base64') });
    };
    return {
      message(message) {
        peer.script.onSts?.(message);
        if (message.type !== (prompt === undefined ? 'session.init' : 'input.append')) fail('unexpected_message_type');
        else if (prompt !== undefined) void step(message.input ?? {});
        else if (message.payload?.mode !== 'full_duplex') fail('mode_mismatch');
        else if (omniTaken.has(peer.counters)) {
          peer.counters.refused++;
          peer.close();
        } else {
          omniTaken.add(peer.counters);
          prompt = message.payload.system_prompt || (omniPrompts.get(peer.counters) ?? '');
          omniPrompts.set(peer.counters, prompt);
          peer.send({ type: 'session.created', session_id, mode: 'full_duplex' });
        }
      },
      closed: () => prompt !== undefined && omniTaken.delete(peer.counters),
    };
  },
};

const MOSHI_STEP_MS = 80;
const moshiQueues = new WeakMap<Counters, (() => void)[]>();

/** Moshi's Python server: a step for each 80 ms, silence included, and a second caller waits for its handshake. */
export const moshiService: SocketService = {
  stage: 'sts',
  path: /^\/api\/chat$/,
  keyOf: keyAfter('Bearer'),
  accept(peer) {
    const opus: PackedFormat = { ...OUTPUT, packing: 'ogg-opus' };
    const model = new DuplexModel(peer, OUTPUT);
    const codecs = Promise.all([openTranscoder(opus, OUTPUT), openTranscoder(OUTPUT, opus)]);
    const heard = new ByteQueue();
    const stepBytes = byteLengthOf(OUTPUT, MOSHI_STEP_MS);
    const queue = moshiQueues.get(peer.counters) ?? [];
    const send = (kind: number, payload: Uint8Array) => peer.send(Buffer.concat([Uint8Array.of(kind), payload]));
    const shakeHands = () => send(0, new Uint8Array());
    moshiQueues.set(peer.counters, queue);
    return {
      opened: () => queue.push(shakeHands) === 1 && shakeHands(),
      message() {},
      async audio(message) {
        const [unpack, pack] = await codecs;
        if (message[0] === 1 && queue[0] === shakeHands) heard.push(unpack.push(message.subarray(1)));
        while (heard.length >= stepBytes) {
          const said = model.step(heard.take(stepBytes), MOSHI_STEP_MS, '');
          send(1, pack.push(said ? toneChunk(OUTPUT, MOSHI_STEP_MS).bytes : silence(OUTPUT, MOSHI_STEP_MS)));
          if (said?.text) send(2, Buffer.from(said.text));
        }
      },
      closed() {
        const place = queue.indexOf(shakeHands);
        queue.splice(place, 1);
        if (place === 0) queue[0]?.();
      },
    };
  },
};
