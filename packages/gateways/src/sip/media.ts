import { type AudioFormat, TELEPHONE } from '@trunkline/audio';
import type { Json } from '@trunkline/conversation';
import { CODEC_NAMES, CODECS, type CodecName, FRAME_MS, type MediaTerms, RtpReceiver, RtpSender } from '@trunkline/sip';
import { z } from 'zod';
import type { RtpMedia, RtpWire } from '../direct.ts';
import type { LineEvents, MediaStream } from '../gateway.ts';
import { Pacer } from '../pacer.ts';
import type { SipTerms } from './link.ts';

const savedState = z
  .object({ codec: z.enum(CODEC_NAMES), digits: z.array(z.number()) })
  .optional()
  .catch(undefined);

/** On a clock that all of a machine's processes share. */
function currentFrame(): number {
  return Number(process.hrtime.bigint() / BigInt(FRAME_MS * 1e6));
}

interface Flow {
  /** The call's first. It fixes the line's format, and any later one is converted. */
  readonly codec: CodecName;
  readonly receiver: RtpReceiver;
  readonly sender: RtpSender;
  readonly pacer: Pacer;
}

class RtpStream implements MediaStream {
  input: AudioFormat = TELEPHONE;
  output: AudioFormat = TELEPHONE;
  readonly leadMs = 300;
  readonly canTransfer = true;
  readonly confirmsTransfers = true;
  held = false;
  sendDigits: ((digits: string) => void) | undefined;
  readonly #wire: RtpWire;
  readonly #events: LineEvents;
  readonly #saved: z.output<typeof savedState>;
  #flow: Flow | undefined;

  constructor(wire: RtpWire, events: LineEvents, state: Json) {
    this.#wire = wire;
    this.#events = events;
    this.#saved = savedState.parse(state);
  }

  get state(): Json {
    return this.#flow ? { codec: this.#flow.codec, digits: [...this.#flow.receiver.recentDigits] } : null;
  }

  agree(terms: Json): void {
    const { media, ssrc, signalledFrom } = terms as unknown as SipTerms;
    if (!media) return;
    const starting = !this.#flow;
    this.#flow ??= this.#createFlow(media, ssrc);
    const { receiver, sender } = this.#flow;
    this.held = !(media.sends && media.receives);
    this.sendDigits = media.eventType === undefined ? undefined : (digits) => sender.press(digits);
    this.#wire.aim({ address: media.address, port: media.port, signalledFrom });
    sender.agree(media);
    // What comes while we are on hold is music, and no caller.
    receiver.agree(media.sends ? media : undefined);
    if (starting) this.#events.started();
  }

  receive(datagram: Buffer): void {
    this.#flow?.receiver.receive(datagram);
  }

  pace(now: number): void {
    this.#flow?.pacer.tick(now);
  }

  tick(): void {
    this.#flow?.receiver.tick();
  }

  play(audio: Uint8Array): void {
    this.#flow?.pacer.play(audio);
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
    const receiver = new RtpReceiver(format, this.#events);
    receiver.recentDigits = this.#saved?.digits ?? [];
    const sender = new RtpSender(format, ssrc, currentFrame() + 1, (packet) => this.#wire.sendBinary(packet));
    const pacer = new Pacer(format, {
      frame: (audio) => sender.sendFrame(audio),
      skipped: (frames) => sender.skip(frames),
      mark: this.#events.mark,
    });
    return { codec, receiver, sender, pacer };
  }
}

export const sipMedia: RtpMedia = {
  transport: 'rtp',
  connect: (wire, events, state) => new RtpStream(wire, events, state),
};
