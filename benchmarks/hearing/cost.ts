import { byteLengthOf, TELEPHONE } from '@trunkline/audio';
import { conversationSettings } from '@trunkline/conversation';
import { VAD_WINDOW_MS } from '@trunkline/core';
import type { SileroVad } from '@trunkline/inference/vad';
import { percentiles } from '@trunkline/simulator';
import { AudioInput } from '../../packages/conversation/src/input/audio-input.ts';
import type { Scene } from './scenes.ts';

const CALLS = 200;
const ROUNDS = 9;
const FRAME_MS = 20;
const FRAME_BYTES = byteLengthOf(TELEPHONE, FRAME_MS);
const FINAL_MS = 300;
const NO_STREAM = { write() {}, finalize() {}, close() {} };
const AGENT = { ...conversationSettings.parse({}), stt: { formatFor: () => TELEPHONE, open: () => NO_STREAM } };

/** An `AudioInput` with no session around it. It holds all the work of following the caller. */
function openInput(now: () => number) {
  let onWindow = (_probability: number, _level: number) => {};
  const detectVoice = (_: unknown, listener: typeof onWindow) => {
    onWindow = listener;
    return NO_STREAM;
  };
  const input = new AudioInput({ clock: { now }, line: { input: TELEPHONE }, audio: { detectVoice } }, { add() {} });
  input.use(AGENT);
  return { input, onWindow };
}

/** The median CPU time for a second of a call, in µs. The calls' frames are interleaved, as they are on a worker. */
export async function measureCost(vad: SileroVad, scene: Scene): Promise<string | undefined> {
  const windows: { probability: number; level: number }[] = [];
  const stream = vad.createStream(8000, TELEPHONE.encoding);
  stream.write(scene.audio);
  await vad.run([stream], (_, probability, level) => windows.push({ probability, level }));

  const round = () => {
    let now = 0;
    const calls = Array.from({ length: CALLS }, () => openInput(() => now));
    const before = process.cpuUsage();
    for (let at = 0, next = 0; next < windows.length; at += FRAME_BYTES) {
      now += FRAME_MS;
      const frame = scene.audio.subarray(at, at + FRAME_BYTES);
      const window = (next + 1) * VAD_WINDOW_MS <= now ? windows[next++] : undefined;
      for (const { input, onWindow } of calls) {
        input.hear(frame);
        if (window) onWindow(window.probability, window.level);
        input.tick(now);
        if (!input.settled && now - input.voice.endedAt > FINAL_MS) input.settle();
      }
    }
    const { user, system } = process.cpuUsage(before);
    return (user + system) / CALLS / (now / 1000);
  };
  return percentiles(Array.from({ length: ROUNDS }, round))?.p50.toFixed(1);
}
