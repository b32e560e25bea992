import { TELEPHONE } from '@trunkline/audio';
import { webSocketMedia } from '../src/websocket/stream.ts';

function receive(depth) {
  const protocol = { format: TELEPHONE, vendor: 'Vendor', message: { parse: () => ({}) } };
  const text = '['.repeat(depth) + ' '.repeat(5000) + ']'.repeat(depth);
  const stream = webSocketMedia(() => protocol).connect({}, {}, null);
  stream.receive(Buffer.from(text), false);
}

test('a large message may have 256 arrays and objects, and no more', () => {
  expect(() => receive(256)).not.toThrow();
  expect(() => receive(257)).toThrow(/over 256 arrays and objects/);
});
