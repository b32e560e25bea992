import { type AudioFormat, dtmfTones, TELEPHONE } from '@trunkline/audio';
import type { Json } from '@trunkline/core';
import {
  CODEC_NAMES,
  CODECS,
  type CodecName,
  type MediaTerms,
  PACKET_MS,
  RtpReceiver,
  RtpSender,
} from '@trunkline/sip';
import { z } from 'zod';
import type { RtpMedia, RtpWriter } from '../direct.ts';
import type { LineEvents, MediaStream } from '../gateway.ts';
import { KeyPresses, keyPressesState } from '../key-presses.ts';
import { Pacer } from '../pacer.ts';
import type { SipSignal, SipTerms } from './link.ts';

/** A dispatcher may deliver a signal again after a move, and a phone may repeat an INFO to a new dispatcher. */
const REMEMBERED_INFOS = 64;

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

const savedState = z
  .object({
    codec: z.enum(CODEC_NAMES),
    digits: z.array(z.union([pressState, pressTimestamp])),
    infos: z.array(z.number()).default([]),
    keys: keyPressesState,
  })
  .optional()
  .catch(undefined);

/** On a clock that all of a machine's processes share. */
function currentFrame(): number {
  return Number(process.hrtime.bigint() / BigInt(PACKET_MS * 1e6));
}

interface Flow {
  /** The call's first. It fixes the line's format, and any later one is converted. */
  readonly codec: CodecName;
  readonly receiver: RtpReceiver;
  readonly sender: RtpSender;
  readonly pacer: Pacer;
  readonly keys: KeyPresses;
}

class RtpStream implements MediaStream {
  input: AudioFormat = TELEPHONE;
  output: AudioFormat = TELEPHONE;
  readonly leadMs = 300;
  readonly canTransfer = true;
  readonly confirmsTransfers = true;
  held = false;
  sendDigits: ((digits: string) => void) | undefined;
  readonly #wire: RtpWriter;
  readonly #events: LineEvents;
  readonly #saved: z.output<typeof savedState>;
  #flow: Flow | undefined;
  /** The CSeqs of the last keys that came by INFO. */
  #infos: number[];
  /** An INFO may overtake the ACK that starts the call. */
  readonly #earlySignals: Json[] = [];

  constructor(wire: RtpWriter, events: LineEvents, state: Json) {
    this.#wire = wire;
    this.#events = events;
    this.#saved = savedState.parse(state);
    this.#infos = this.#saved?.infos ?? [];
  }

  get state(): Json {
    if (!this.#flow) return null;
    const { codec, receiver, keys } = this.#flow;
    return { codec, digits: receiver.events.state, infos: this.#infos, keys: keys.state };
  }

  setMediaParams(terms: Json): void {
    const { media, ssrc, signalledFrom } = terms as unknown as SipTerms;
    if (!media) return;
    const starting = !this.#flow;
    this.#flow ??= this.#createFlow(media, ssrc);
    const { receiver, sender, keys } = this.#flow;
    this.held = !(media.sends && media.receives);
    const sendEvents = (digits: string) => {
      sender.press(digits);
      // A gateway further on turns the events into tones, which may echo.
      keys.played(dtmfTones(digits, this.output));
    };
    this.sendDigits = media.eventType === undefined ? undefined : sendEvents;
    this.#wire.aim({ address: media.address, port: media.port, signalledFrom });
    sender.agree(media);
    // What comes while we are on hold is music, and no caller.
    receiver.agree(media.sends ? media : undefined);
    if (starting) this.#events.started();
    for (const signal of this.#earlySignals.splice(0)) this.signal(signal);
  }

  signal(signal: Json): void {
    const { key, sequence } = signal as SipSignal;
    if (!this.#flow) {
      if (this.#earlySignals.length < REMEMBERED_INFOS) this.#earlySignals.push(signal);
    } else if (!this.#infos.includes(sequence)) {
      this.#infos = [...this.#infos, sequence].slice(-REMEMBERED_INFOS);
      this.#flow.keys.report(key, 'message');
    }
  }

  receive(datagram: Buffer): void {
    this.#flow?.receiver.receive(datagram);
  }

  pace(now: number): void {
    this.#flow?.pacer.tick(now);
  }

  tick(): void {
    this.#flow?.receiver.tick();
    this.#flow?.keys.tick(this.#flow.receiver.events.held);
  }

  play(audio: Uint8Array): void {
    this.#flow?.pacer.play(audio);
    this.#flow?.keys.played(audio);
  }

  clear(): void {
    this.#flow?.pacer.clear();
  }

  mark(name: string): void {
    this.#flow?.pacer.mark(name);
  }

  #createFlow(media: MediaTerms, ssrc: number): Flow {
    const codec = this.#saved?.codec ?? media.codec;
    const { format } = CODECS[codec];
    this.input = this.output = format;
    const keys = new KeyPresses(format, this.#events, this.#saved?.keys ?? null);
    const receiver = new RtpReceiver(format, {
      audio: (audio) => keys.hear(audio),
      digit: (digit) => keys.report(digit, 'event'),
    });
    receiver.events.state = this.#saved?.digits ?? [];
    const sender = new RtpSender(format, ssrc, currentFrame() + 1, (packet) => this.#wire.sendBinary(packet));
    const pacer = new Pacer(format, {
      frame: (audio) => sender.sendFrame(audio),
      skipped: (frames) => sender.skip(frames),
      mark: this.#events.mark,
    });
    return { codec, receiver, sender, pacer, keys };
  }
}

export const sipMedia: RtpMedia = {
  transport: 'rtp',
  connect: (wire, events, state) => new RtpStream(wire, events, state),
};
