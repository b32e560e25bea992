import { gatewayMedia, gatewaysConfig } from '@trunkline/gateways';
import { simulatedGateways } from '@trunkline/simulator';
import fc from 'fast-check';
import { GATEWAY_SIMULATORS } from '../packages/simulator/src/gateways/catalogue.ts';
import { FrameReader } from '../packages/worker/src/transports/frame-reader.ts';

const media = gatewayMedia(gatewaysConfig.parse(simulatedGateways('a-secret-of-some-length')));

function frameOf(message, mask) {
  const payload = Buffer.from(message);
  const length = payload.length < 126 ? [0x80 | payload.length] : [0xfe, payload.length >> 8, payload.length & 0xff];
  const masked = payload.map((byte, at) => byte ^ mask[at % 4]);
  return Buffer.concat([Buffer.of(typeof message === 'string' ? 0x81 : 0x82, ...length, ...mask), masked]);
}

test.each(Object.keys(GATEWAY_SIMULATORS))(
  'after a crash in any byte of a %s frame, the very next is found',
  (name) => {
    const serializer = GATEWAY_SIMULATORS[name].serializer({ url: 'ws://localhost/' }, { id: 'c', from: '1', to: '2' });
    const length = serializer.format.encoding === 'pcm16' ? 320 : 160;
    const noise = fc.uint8Array({ minLength: length, maxLength: length });
    const audio = fc.oneof(
      noise,
      fc.nat(255).map((byte) => new Uint8Array(length).fill(byte)),
    );
    const sound = audio.map((bytes) => serializer.media?.(Buffer.from(bytes).toString('base64'), 1) ?? bytes);
    const message = fc.oneof(sound, fc.constant(JSON.stringify(serializer.digit('5'))));
    const mask = fc.uint8Array({ minLength: 4, maxLength: 4 });
    fc.assert(
      fc.property(sound, message, mask, mask, (torn, next, firstMask, secondMask) => {
        const [first, second] = [frameOf(torn, firstMask), frameOf(next, secondMask)];
        const missed = [];
        for (let cut = 1; cut < first.length; cut++) {
          const found = [];
          const reader = new FrameReader((_opcode, payload) => found.push(payload), media.get(name).recognises);
          reader.push(Buffer.concat([first.subarray(cut), second]));
          if (found.length !== 1 || !found[0].equals(Buffer.from(next))) missed.push(cut);
        }
        expect(missed).toEqual([]);
      }),
      { seed: 1, numRuns: 20 },
    );
  },
);
