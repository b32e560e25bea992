import { type AudioFormat, pcm16 } from '@trunkline/audio';
import type { Json } from '@trunkline/core';
import { GapFiller } from '@trunkline/sip';
import { DtmfReceiver, dtmfState } from '../dtmf-receiver.ts';
import { FramePacer } from '../frame-pacer.ts';
import { type LineEvents, MalformedMessage, type MediaStream, type TcpMedia, type TcpWriter } from '../media.ts';
import { digit } from '../websocket/protocol.ts';
import { AudioSocketReader, FRAME_HEADER_BYTES, FrameType, SAMPLE_RATES } from './frames.ts';

/** What the listener tells a worker about a call. */
export type AudioSocketParams = {
  /** True if the call's dialplan asks over HTTP what to do each time that the socket closes. */
  readonly asks: boolean;
};

class AudioSocketStream implements MediaStream<AudioSocketParams> {
  readonly input: AudioFormat;
  readonly output: AudioFormat;
  readonly leadMs = 300;
  readonly unbuffered = true;
  canTransfer = false;
  readonly #events: LineEvents;
  readonly #audioType: number;
  readonly #pacer: FramePacer;
  readonly #filler: GapFiller;
  readonly #dtmf: DtmfReceiver;

  constructor(sampleRate: number, writer: TcpWriter, events: LineEvents, state: Json) {
    this.input = this.output = pcm16(sampleRate);
    this.#events = events;
    this.#audioType = FrameType.audio + SAMPLE_RATES.indexOf(sampleRate);
    this.#dtmf = new DtmfReceiver(this.input, events, dtmfState.parse(state));
    // Asterisk sends nothing while a phone suppresses silence.
    this.#filler = new GapFiller(this.input, (audio) => this.#dtmf.receiveAudio(audio));
    this.#pacer = new FramePacer(this.output, {
      // Asterisk gives up on a frame that pauses for 5 ms, so each frame leaves in one write.
      frame: (audio) => {
        const frame = Buffer.allocUnsafe(FRAME_HEADER_BYTES + audio.length);
        frame[0] = this.#audioType;
        frame.writeUInt16BE(audio.length, 1);
        frame.set(audio, FRAME_HEADER_BYTES);
        writer.sendBinary(frame);
      },
      mark: events.mark,
    });
  }

  get state(): Json {
    return this.#dtmf.state;
  }

  setMediaParams({ asks }: AudioSocketParams): void {
    this.canTransfer = asks;
    this.#events.started();
  }

  receive(frame: Buffer): void {
    const type = frame.readUInt8(0);
    if (type === this.#audioType) {
      if (frame.length % 2 !== FRAME_HEADER_BYTES % 2) throw new MalformedMessage('audio ends in half a sample');
      this.#filler.push(frame.subarray(FRAME_HEADER_BYTES));
    } else if (type === FrameType.digit) {
      const key = digit.parse(frame.toString('latin1', FRAME_HEADER_BYTES));
      if (key) this.#dtmf.report(key, 'message');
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

  tick(_now: number, ticks = 1): void {
    this.#filler.tick(false, ticks);
    this.#dtmf.tick(false, ticks);
  }

  play(audio: Uint8Array): void {
    this.#pacer.play(audio);
    this.#dtmf.played(audio);
  }

  clear(): void {
    this.#pacer.clear();
  }

  mark(name: string): void {
    this.#pacer.mark(name);
  }
}

export const TERMINATE = Uint8Array.of(FrameType.terminate, 0, 0);

export function audioSocketMedia(sampleRate: number): TcpMedia<AudioSocketParams> {
  return {
    transport: 'tcp',
    closeMessage: TERMINATE,
    reader: (onMessage, realign) => new AudioSocketReader(onMessage, realign ? sampleRate : undefined),
    connect: (writer, events, state) => new AudioSocketStream(sampleRate, writer, events, state),
  };
}
