import { type AudioFormat, byteLengthOf, pcm16, TELEPHONE } from '@trunkline/audio';
import type { JsonObject } from '@trunkline/core';
import type {
  ConversationItem,
  RealtimeClientEvent,
  RealtimeServerEvent,
  RealtimeSessionCreateRequest,
} from 'openai/resources/realtime/realtime';
import { EnergyVad } from './energy-vad.ts';
import { openAiError } from './refusals.ts';
import { replyTo, STANDARD, transcriptOf } from './script.ts';
import { keyAfter, oneOf, type SocketPeer, type SocketService } from './service.ts';
import { SimulatedSynthesiser, speechMsOf } from './synthesiser.ts';

const FORMATS: Record<string, AudioFormat> = {
  'audio/pcm': pcm16(24_000),
  'audio/pcmu': TELEPHONE,
  'audio/pcma': { ...TELEPHONE, encoding: 'alaw' },
};
const MS_PER_TOKEN = { input: 100, output: 50 };

type Event = RealtimeServerEvent extends infer One ? (One extends unknown ? Omit<One, 'event_id'> : never) : never;

/** One connection to the simulated Realtime service. It hears speech by its energy, and speaks a tone. */
class RealtimeSession {
  readonly #peer: SocketPeer;
  readonly #voice: SimulatedSynthesiser;
  /** The conversation, in the shape of chat messages, for the script. */
  readonly #messages: (JsonObject & { role: string })[] = [];
  readonly #spokenBytes = new Map<string, number>();
  #session: RealtimeSessionCreateRequest = { type: 'realtime' };
  #output = pcm16(24_000);
  #vad = this.#vadFor(pcm16(24_000));
  #speech: { id: string; startMs: number; endMs: number } | undefined;
  #responseId: string | undefined;
  #heardMs = 0;
  #utterances = 0;
  #serial = 0;

  constructor(peer: SocketPeer) {
    this.#peer = peer;
    this.#voice = new SimulatedSynthesiser(peer);
  }

  opened(): void {
    this.#send({ type: 'session.created', session: this.#session });
  }

  closed(): void {}

  message(event: RealtimeClientEvent): void {
    this.#peer.script.onSts?.(event);
    if (event.type === 'input_audio_buffer.append') this.#hear(Buffer.from(event.audio, 'base64'));
    else if (event.type === 'session.update') this.#update(event.session as RealtimeSessionCreateRequest);
    else if (event.type === 'conversation.item.create') this.#add(event.item);
    else if (event.type === 'response.create') this.#respond(event.response?.instructions);
    else if (event.type === 'response.cancel') {
      if (this.#responseId === (event.response_id ?? this.#responseId ?? '')) this.#finish('cancelled', [], 0);
      else this.#refuse('response_cancel_not_active');
    } else if (event.type === 'conversation.item.truncate') {
      const { item_id, content_index, audio_end_ms } = event;
      const fits = byteLengthOf(this.#output, audio_end_ms) <= (this.#spokenBytes.get(item_id) ?? -1);
      if (fits) this.#send({ type: 'conversation.item.truncated', item_id, content_index, audio_end_ms });
      else this.#refuse('invalid_value');
    } else this.#refuse('invalid_event');
  }

  #send(event: Event): void {
    this.#peer.send({ ...event, event_id: this.#id('event') });
  }

  #id(kind: string): string {
    return `${kind}_${this.#peer.serial}_${++this.#serial}`;
  }

  #refuse(code: string): void {
    this.#send({ type: 'error', error: { type: 'invalid_request_error', code, message: code.replaceAll('_', ' ') } });
  }

  #update(session: RealtimeSessionCreateRequest): void {
    const { input, output } = session.audio ?? {};
    if (input?.format) this.#vad = this.#vadFor(oneOf('format', input.format.type, FORMATS));
    if (output?.format) this.#output = oneOf('format', output.format.type, FORMATS);
    this.#session = { ...this.#session, ...session };
    this.#send({ type: 'session.updated', session: this.#session });
  }

  #add(item: ConversationItem): void {
    if (item.type === 'function_call_output') this.#messages.push({ role: 'tool', content: item.output });
    else if (item.type === 'message') this.#messages.push({ role: item.role, content: item.content[0]?.text ?? '' });
    this.#send({ type: 'conversation.item.added', item });
  }

  #vadFor(format: AudioFormat): EnergyVad {
    return new EnergyVad(format, (startMs, endMs) => {
      if (this.#speech) this.#speech.endMs = endMs;
      else {
        this.#speech = { id: this.#id('item'), startMs, endMs };
        this.#send({ type: 'input_audio_buffer.speech_started', item_id: this.#speech.id, audio_start_ms: startMs });
        if (this.#responseId) this.#finish('cancelled', [], 0);
      }
    });
  }

  #hear(audio: Buffer): void {
    this.#vad.push(audio);
    const detection = this.#session.audio?.input?.turn_detection;
    const silenceMs = (detection?.type === 'server_vad' && detection.silence_duration_ms) || 500;
    if (!this.#speech || this.#vad.heardMs - this.#speech.endMs < silenceMs) return;
    const { id: item_id, startMs, endMs } = this.#speech;
    const speechMs = endMs - startMs;
    const speech = { connection: this.#peer.serial, index: this.#utterances++, speechMs };
    const transcript = transcriptOf(this.#peer.script, speech);
    const usage = { type: 'duration', seconds: speechMs / 1000 } as const;
    this.#speech = undefined;
    this.#heardMs += speechMs;
    this.#messages.push({ role: 'user', content: transcript });
    this.#send({ type: 'input_audio_buffer.speech_stopped', item_id, audio_end_ms: this.#vad.heardMs });
    this.#send({ type: 'input_audio_buffer.committed', item_id });
    this.#respond(undefined);
    // As with the real service, the words come after the answer has begun.
    this.#peer.at(performance.now() + STANDARD.finalTranscriptMs, () => {
      const type = 'conversation.item.input_audio_transcription.completed';
      this.#send({ type, item_id, content_index: 0, transcript, usage });
    });
  }

  /** Instructions that end in a quotation are obeyed by saying it. */
  #respond(instructions: string | undefined): void {
    if (this.#responseId) {
      this.#refuse('conversation_already_has_active_response');
      return;
    }
    const line = instructions && /"(.*)"$/.exec(instructions)?.[1];
    const system = { role: 'system', content: this.#session.instructions ?? '' };
    const tools = this.#session.tools as JsonObject[] | undefined;
    const request = {
      model: this.#peer.url.searchParams.get('model') ?? '',
      messages: [system, ...this.#messages],
      tools,
    };
    const { text, toolCalls } = line ? { text: line, toolCalls: [] } : replyTo(this.#peer.script, request);
    const place = { response_id: this.#id('resp'), item_id: this.#id('item'), output_index: 0, content_index: 0 };
    const calls = toolCalls.map(({ name, arguments: input }): ConversationItem => {
      const json = typeof input === 'string' ? input : JSON.stringify(input);
      return { type: 'function_call', status: 'completed', call_id: this.#id('call'), name, arguments: json };
    });
    this.#responseId = place.response_id;
    this.#peer.counters.requests++;
    this.#send({ type: 'response.created', response: { id: place.response_id, status: 'in_progress' } });
    if (text) this.#messages.push({ role: 'assistant', content: text });
    this.#voice.speak({
      text,
      format: this.#output,
      chunk: ({ base64, bytes }, fromMs, toMs) => {
        const delta = text.slice(fromMs / STANDARD.speechMsPerCharacter, toMs / STANDARD.speechMsPerCharacter);
        this.#spokenBytes.set(place.item_id, (this.#spokenBytes.get(place.item_id) ?? 0) + bytes.length);
        this.#send({ type: 'response.output_audio_transcript.delta', ...place, delta });
        this.#send({ type: 'response.output_audio.delta', ...place, delta: base64 });
      },
      denied: (denial) => {
        const status_details = { type: 'failed', error: openAiError(denial) } as const;
        this.#send({ type: 'response.done', response: { id: this.#responseId, status: 'failed', status_details } });
        this.#responseId = undefined;
      },
      done: () => this.#finish('completed', calls, speechMsOf(text)),
    });
  }

  #finish(status: 'completed' | 'cancelled', output: ConversationItem[], spokenMs: number): void {
    const tokens = (ms: number, per: number) => ({ text_tokens: 10, audio_tokens: Math.ceil(ms / per) });
    const usage = {
      input_token_details: tokens(this.#heardMs, MS_PER_TOKEN.input),
      output_token_details: tokens(spokenMs, MS_PER_TOKEN.output),
    };
    this.#peer.counters.aborted += this.#voice.cancel();
    this.#send({ type: 'response.done', response: { id: this.#responseId, status, output, usage } });
    this.#responseId = undefined;
  }
}

export const openAiRealtimeService: SocketService<RealtimeClientEvent> = {
  stage: 'sts',
  path: /^\/v1\/realtime$/,
  keyOf: keyAfter('Bearer'),
  accept: (peer) => new RealtimeSession(peer),
  deny: (peer, denial) => ({
    opened() {
      const error = openAiError(denial);
      peer.send({ type: 'error', error });
      peer.close(3000, `${error.type}.${error.code}`);
    },
    message() {},
    closed() {},
  }),
};
