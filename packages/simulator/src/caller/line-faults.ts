import { decode, encode, TELEPHONE } from '@trunkline/audio';
import { CALLER_FRAME_MS } from './frame-clock.ts';
import type { Dialer } from './line.ts';
import { PlayoutBuffer } from './playout-buffer.ts';

export interface LineFaults {
  /** Samples at 8 kHz, which loop behind the caller. */
  readonly noise?: Float32Array | undefined;
  readonly echo?: { readonly delayMs: number; readonly lossDb: number } | undefined;
  /** The share of the caller's frames that are lost. */
  readonly packetLoss: number;
  /** Gives numbers from 0 to 1, which decide where the noise starts and which frames are lost. */
  readonly random: () => number;
}

/** Networks lose packets in bursts. This is a burst's mean length, in frames. */
const BURST_FRAMES = 2;

/** Says of each frame in turn whether it is lost, by Gilbert's model of two states. */
function lossPattern(share: number, random: () => number): () => boolean {
  const burstStarts = share / (1 - share) / BURST_FRAMES;
  let losing = false;
  return () => {
    losing = losing ? random() >= 1 / BURST_FRAMES : random() < burstStarts;
    return losing;
  };
}

/** The same call over a worse line. A lost frame becomes silence, as it does at a carrier that conceals nothing. */
export function withLineFaults(dialer: Dialer, { noise, echo, packetLoss, random }: LineFaults): Dialer {
  return (handset, from) => {
    const heard = new PlayoutBuffer({ record: echo !== undefined });
    const echoGain = echo ? 10 ** (-echo.lossDb / 20) : 0;
    const isLost = lossPattern(packetLoss, random);
    let noiseAt = Math.floor(random() * (noise?.length ?? 0));
    /** Counting frames keeps the echo continuous, however unevenly the timer fires. */
    let sentUntilMs: number | undefined;
    const line = dialer(
      {
        ...handset,
        play(audio) {
          heard.play(audio, performance.now());
          handset.play(audio);
        },
        clear() {
          heard.clear(performance.now());
          handset.clear();
        },
      },
      from,
    );
    return {
      get callId() {
        return line.callId;
      },
      send(frame) {
        sentUntilMs = sentUntilMs === undefined ? performance.now() : sentUntilMs + CALLER_FRAME_MS;
        const echoEndMs = sentUntilMs - (echo?.delayMs ?? 0);
        const returned = decode(TELEPHONE, heard.recording(echoEndMs - CALLER_FRAME_MS, echoEndMs));
        const samples = decode(TELEPHONE, frame.audio).map(
          (sample, i) => sample + echoGain * (returned[i] ?? 0) + (noise?.[noiseAt++ % noise.length] ?? 0),
        );
        const audio = encode(TELEPHONE, isLost() ? samples.fill(0) : samples);
        line.send({ audio, base64: Buffer.from(audio).toString('base64') });
      },
      press: (digit) => line.press(digit),
      sendRaw: (message) => line.sendRaw(message),
      sendBytes: (bytes) => line.sendBytes(bytes),
      hangUp: () => line.hangUp(),
    };
  };
}
