import { isDeepStrictEqual } from 'node:util';
import { type AudioFormat, dtmfTones, TELEPHONE } from '@trunkline/audio';
import type { Json } from '@trunkline/core';
import {
  CODEC_NAMES,
  CODECS,
  type CodecName,
  currentFrame,
  type NegotiatedMedia,
  PACKET_MS,
  RtpReceiver,
  RtpSender,
  RtpSession,
} from '@trunkline/sip';
import { z } from 'zod';
import { DtmfReceiver, dtmfState } from '../dtmf-receiver.ts';
import { FramePacer } from '../frame-pacer.ts';
import type { LineEvents, Media, MediaStream, RtpWriter } from '../media.ts';
import type { SipMediaParams, SipSignal } from './link.ts';
import { lineQualityOf } from './quality.ts';

/** A dispatcher may deliver a signal again after a move, and a phone may repeat an INFO to a new dispatcher. */
const REMEMBERED_INFOS = 64;

/** A call normally gets its queue with the caller's first packet. Behind NAT that takes seconds, and it may never come. */
const MAX_UNQUEUED_TICKS = 50;

/** The pacer runs on the clock of the queue, so that each frame is due as one of that clock's frames begins. */
const frameTime = () => currentFrame() * PACKET_MS;

const pressState = z.object({
  ssrc: z.number(),
  start: z.number(),
  timestamp: z.number(),
  duration: z.number(),
  sequence: z.number(),
  endSequence: z.number().nullable(),
  quietMs: z.number(),
});

/** Earlier releases saved a press as its timestamp alone. */
const pressTimestamp = z
  .number()
  .transform((start) => ({ ssrc: 0, start, timestamp: start, duration: 0, sequence: 0, endSequence: 0, quietMs: 0 }));

const tally = z.object({ sum: z.number(), count: z.number() });

const sessionState = z.object({
  sources: z.array(z.object({ keyId: z.string(), ssrc: z.number(), rtp: z.number(), rtcp: z.number() })),
  totals: z.object({
    lossIn: tally,
    jitterIn: tally,
    lossOut: tally,
    jitterOut: tally,
    roundTrip: tally,
    refused: z.number(),
  }),
});

const savedState = z
  .object({
    codec: z.enum(CODEC_NAMES),
    digits: z.array(z.union([pressState, pressTimestamp])),
    infos: z.array(z.number()).default([]),
    keys: dtmfState,
    session: sessionState.optional(),
  })
  .optional()
  .catch(undefined);

interface RtpPipeline {
  /** The call's first codec fixes the line's format. Audio in any later codec is converted. */
  readonly codec: CodecName;
  readonly session: RtpSession;
  readonly receiver: RtpReceiver;
  readonly sender: RtpSender;
  readonly pacer: FramePacer;
  readonly keys: DtmfReceiver;
}

class RtpStream implements MediaStream<SipMediaParams> {
  input: AudioFormat = TELEPHONE;
  output: AudioFormat = TELEPHONE;
  readonly leadMs = 300;
  readonly canTransfer = true;
  readonly confirmsTransfers = true;
  held = false;
  sendDigits: ((digits: string) => void) | undefined;
  readonly #writer: RtpWriter;
  readonly #events: LineEvents;
  readonly #saved: z.output<typeof savedState>;
  #pipeline: RtpPipeline | undefined;
  #params: SipMediaParams | undefined;
  /** The CSeqs of the last keys that came by INFO. */
  #infos: number[];
  /** An INFO may overtake the ACK that starts the call. */
  readonly #earlySignals: SipSignal[] = [];
  #unqueuedTicks = 0;

  constructor(writer: RtpWriter, events: LineEvents, state: Json) {
    this.#writer = writer;
    this.#events = events;
    this.#saved = savedState.parse(state);
    this.#infos = this.#saved?.infos ?? [];
  }

  get unbuffered(): boolean {
    return this.#unqueuedTicks > MAX_UNQUEUED_TICKS;
  }

  get state(): Json {
    if (!this.#pipeline) return null;
    const { codec, session, receiver, keys } = this.#pipeline;
    return { codec, digits: receiver.events.state, infos: this.#infos, keys: keys.state, session: session.state };
  }

  setMediaParams(params: SipMediaParams): void {
    const { media, ssrc, signalledFrom } = params;
    // Queued packets are made again after a change, which a codec that keeps state does not quite hide.
    if (!media || isDeepStrictEqual(params, this.#params)) return;
    this.#params = params;
    const starting = !this.#pipeline;
    this.#pipeline ??= this.#createPipeline(media, ssrc);
    const { session, receiver, sender, pacer, keys } = this.#pipeline;
    pacer.retract();
    this.held = !(media.sends && media.receives);
    const sendEvents = (digits: string) => {
      pacer.retract();
      sender.press(digits);
      // A gateway further on turns the events into tones, which may echo.
      keys.played(dtmfTones(digits, this.output));
    };
    this.sendDigits = media.eventType === undefined ? undefined : sendEvents;
    this.#writer.setPeer({ address: media.address, port: media.port, rtcpPort: media.rtcpPort, signalledFrom });
    session.setMedia(media);
    sender.setMedia(media);
    pacer.fill();
    // Audio that arrives while we are on hold is music, so the receiver ignores it.
    receiver.setMedia(media.sends ? media : undefined);
    if (starting) this.#events.started();
    for (const signal of this.#earlySignals.splice(0)) this.signal(signal);
  }

  signal(signal: SipSignal): void {
    const { key, sequence } = signal;
    if (!this.#pipeline) {
      if (this.#earlySignals.length < REMEMBERED_INFOS) this.#earlySignals.push(signal);
    } else if (!this.#infos.includes(sequence)) {
      this.#infos = [...this.#infos, sequence].slice(-REMEMBERED_INFOS);
      this.#pipeline.keys.report(key, 'message');
    }
  }

  receive(datagram: Buffer): void {
    const packet = this.#pipeline?.session.receive(datagram);
    if (packet) this.#pipeline?.receiver.push(packet);
  }

  pace(): void {
    if (this.#pipeline?.session.ready) this.#pipeline.pacer.tick(frameTime());
  }

  tick(_now: number, ticks = 1): void {
    this.#unqueuedTicks = this.held || this.#pipeline?.session.queues !== false ? 0 : this.#unqueuedTicks + ticks;
    this.#pipeline?.session.tick(ticks);
    this.#pipeline?.receiver.tick(ticks);
    this.#pipeline?.keys.tick(this.#pipeline.receiver.events.held, ticks);
  }

  play(audio: Uint8Array): void {
    this.#pipeline?.pacer.play(audio);
    this.#pipeline?.keys.played(audio);
  }

  clear(): void {
    this.#pipeline?.pacer.clear();
  }

  mark(name: string): void {
    this.#pipeline?.pacer.mark(name);
  }

  ending(): undefined {
    this.clear();
    const totals = this.#pipeline?.session.state.totals;
    const { media, trunk } = this.#params ?? {};
    if (totals && media) this.#events.record?.({ type: 'line_quality', quality: lineQualityOf(totals, media, trunk) });
  }

  #createPipeline(media: NegotiatedMedia, ssrc: number): RtpPipeline {
    const codec = this.#saved?.codec ?? media.codec;
    const { format } = CODECS[codec];
    this.input = this.output = format;
    const keys = new DtmfReceiver(format, this.#events, this.#saved?.keys ?? null);
    const receiver = new RtpReceiver(format, {
      audio: (audio) => keys.receiveAudio(audio),
      digit: (digit) => keys.report(digit, 'event'),
    });
    receiver.events.state = this.#saved?.digits ?? [];
    const session = new RtpSession(this.#writer, { ssrc, movable: true, saved: this.#saved?.session });
    const sender = new RtpSender(format, ssrc, currentFrame() + 1, (packet, frame) => session.send(packet, frame));
    const pacer = new FramePacer(format, {
      frame: (audio, dueAt) => sender.sendFrame(audio, dueAt / PACKET_MS),
      skipped: (frames) => sender.skip(frames),
      mark: this.#events.mark,
      queueTime: () => (session.queues ? frameTime() : undefined),
      retract(frames) {
        const count = session.retract(Math.min(frames, sender.rewindable));
        sender.rewind(count);
        return count;
      },
    });
    return { codec, session, receiver, sender, pacer, keys };
  }
}

export const sipMedia: Media<'rtp', SipMediaParams> = {
  transport: 'rtp',
  connect: (writer, events, state) => new RtpStream(writer, events, state),
};
