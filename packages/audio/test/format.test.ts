import { byteLengthOf, durationMs, pcm16, TELEPHONE } from '@trunkline/audio';

test('durations and byte lengths agree', () => {
  expect(byteLengthOf(TELEPHONE, 20)).toBe(160);
  expect(durationMs(pcm16(16000), 640)).toBe(20);
});

test('a length never splits a sample', () => {
  expect(byteLengthOf(pcm16(22050), 10) % 2).toBe(0);
});
