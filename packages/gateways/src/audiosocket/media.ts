import { type AudioFormat, pcm16 } from '@trunkline/audio';
import type { Json } from '@trunkline/core';
import { GapFiller } from '@trunkline/sip';
import type { TcpMedia, TcpWriter } from '../direct.ts';
import { digit } from '../family/dialect.ts';
import { type LineEvents, MalformedMessage, type MediaStream } from '../gateway.ts';
import { KeyPresses, keyPressesState } from '../key-presses.ts';
import { Pacer } from '../pacer.ts';
import { AudioSocketReader, FRAME_HEADER_BYTES, FrameType, SAMPLE_RATES } from './frames.ts';

/** What the door and a worker both know of a call. */
export type AudioSocketTerms = {
  /** Its dialplan asks us what to do each time that the socket closes. */
  readonly asks: boolean;
};

class AudioSocketStream implements MediaStream {
  readonly input: AudioFormat;
  readonly output: AudioFormat;
  readonly leadMs = 300;
  canTransfer = false;
  readonly #events: LineEvents;
  readonly #audioType: number;
  readonly #pacer: Pacer;
  readonly #filler: GapFiller;
  readonly #keys: KeyPresses;

  constructor(sampleRate: number, wire: TcpWriter, events: LineEvents, state: Json) {
    this.input = this.output = pcm16(sampleRate);
    this.#events = events;
    this.#audioType = FrameType.audio + SAMPLE_RATES.indexOf(sampleRate);
    this.#keys = new KeyPresses(this.input, events, keyPressesState.parse(state));
    // Asterisk sends nothing while a phone suppresses silence.
    this.#filler = new GapFiller(this.input, (audio) => this.#keys.hear(audio));
    this.#pacer = new Pacer(this.output, {
      // Asterisk gives up on a frame that pauses for 5 ms, so each leaves in one write.
      frame: (audio) => {
        const frame = Buffer.allocUnsafe(FRAME_HEADER_BYTES + audio.length);
        frame[0] = this.#audioType;
        frame.writeUInt16BE(audio.length, 1);
        frame.set(audio, FRAME_HEADER_BYTES);
        wire.sendBinary(frame);
      },
      mark: events.mark,
    });
  }

  get state(): Json {
    return this.#keys.state;
  }

  setMediaParams(terms: Json): void {
    this.canTransfer = (terms as AudioSocketTerms).asks;
    this.#events.started();
  }

  receive(frame: Buffer): void {
    const type = frame.readUInt8(0);
    if (type === this.#audioType) {
      if (frame.length % 2 !== FRAME_HEADER_BYTES % 2) throw new MalformedMessage('audio ends in half a sample');
      this.#filler.push(frame.subarray(FRAME_HEADER_BYTES));
    } else if (type === FrameType.digit) {
      const key = digit.parse(frame.toString('latin1', FRAME_HEADER_BYTES));
      if (key) this.#keys.report(key, 'message');
    } else if (type === FrameType.terminate) this.#events.ended({ reason: 'caller_hung_up' });
    else if (type === FrameType.error) this.#events.ended({ reason: 'connection_lost' });
    else {
      const rate = SAMPLE_RATES[type - FrameType.audio];
      throw new MalformedMessage(
        rate
          ? `audio came at ${rate} Hz. Set gateways.audiosocket.sampleRate, or the dialplan's codec, to match`
          : `frame type ${type} is not AudioSocket's`,
      );
    }
  }

  pace(now: number): void {
    this.#pacer.tick(now);
  }

  tick(): void {
    this.#filler.tick();
    this.#keys.tick();
  }

  play(audio: Uint8Array): void {
    this.#pacer.play(audio);
    this.#keys.played(audio);
  }

  clear(): void {
    this.#pacer.clear();
  }

  mark(name: string): void {
    this.#pacer.mark(name);
  }
}

export const TERMINATE = Uint8Array.of(FrameType.terminate, 0, 0);

export function audioSocketMedia(sampleRate: number): TcpMedia {
  return {
    transport: 'tcp',
    farewell: TERMINATE,
    reader: (onMessage, realign) => new AudioSocketReader(onMessage, realign ? sampleRate : undefined),
    connect: (wire, events, state) => new AudioSocketStream(sampleRate, wire, events, state),
  };
}
