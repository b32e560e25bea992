import { pcm16 } from '@trunkline/audio';
import type { BotCommand, SimulatedSerializer, StreamInstruction } from './gateway-simulator.ts';

const FIRST_PREBUFFER_BYTES = 2560;

/** Acts as mod_audio_fork, including its quirk: audio waits in a prebuffer, which `killAudio` does not empty. */
export function audioForkSerializer({ sampleRate = 8000 }: StreamInstruction, metadata: object): SimulatedSerializer {
  let prebuffer = Buffer.alloc(0);
  let threshold = FIRST_PREBUFFER_BYTES;
  return {
    format: pcm16(sampleRate),
    opening: [metadata],
    digit: (dtmf) => ({ event: 'dtmf', dtmf, duration: '1600' }),
    binary(bytes) {
      const play = Buffer.concat([prebuffer, bytes]);
      const enough = play.length >= (threshold * sampleRate) / 8000;
      prebuffer = enough ? Buffer.alloc(0) : play;
      if (enough) threshold = FIRST_PREBUFFER_BYTES / 2;
      return { play: enough ? play : new Uint8Array() };
    },
    text(message): BotCommand {
      const { type, data } = message ?? {};
      if (Object.is(type, 'mark')) return { mark: () => ({ type, data: { name: data?.name, event: 'playout' } }) };
      return Object.is(type, 'killAudio') ? { clear: true } : { fault: 'not a mark or a killAudio' };
    },
  };
}
