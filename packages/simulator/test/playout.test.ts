import { silence, TELEPHONE } from '@trunkline/audio';
import fc from 'fast-check';
import { PlayoutBuffer } from '../src/caller/playout-buffer.ts';
import { sound } from './bot.ts';

test('a dry buffer is a gap, but silence that was sent is not', () => {
  const playout = new PlayoutBuffer({ record: false });
  playout.play(sound(100), 1000);
  playout.play(silence(TELEPHONE, 300), 1010);
  playout.play(sound(100), 1020);
  expect(playout.speech).toMatchObject({ startMs: 1000, endMs: 1500, longestGapMs: 0 });
  playout.play(sound(100), 1560);
  expect(playout.speech).toMatchObject({ endMs: 1660, longestGapMs: 60 });
});

test('speech starts at its first sound, however much silence is streamed before it', () => {
  const playout = new PlayoutBuffer({ record: false });
  playout.play(silence(TELEPHONE, 100), 1000);
  expect(playout.speech).toBeUndefined();
  playout.play(Buffer.concat([silence(TELEPHONE, 50), sound(50)]), 1000);
  expect(playout.speech).toMatchObject({ startMs: 1150, endMs: 1200, longestGapMs: 0 });
});

test('a clear drops what has not played, and returns every mark', () => {
  const playout = new PlayoutBuffer({ record: true });
  const reached = [];
  playout.play(sound(500), 1000);
  playout.mark(() => reached.push('a'), 1000);
  playout.play(sound(500), 1000);
  playout.mark(() => reached.push('b'), 1000);
  playout.advance(1199);
  expect(reached).toEqual([]);
  playout.clear(1200);
  expect(reached).toEqual(['a', 'b']);
  expect(playout.speech).toMatchObject({ endMs: 1200, cleared: true });
  expect(Buffer.from(playout.recording(1000, 2000))).toEqual(Buffer.concat([sound(200), silence(TELEPHONE, 800)]));
});

test('whatever the arrival times, every sample plays once, in order', () => {
  const pieces = fc.array(fc.tuple(fc.integer({ min: 1, max: 60 }), fc.nat(100)), { minLength: 1, maxLength: 30 });
  const property = fc.property(pieces, (arrivals) => {
    const playout = new PlayoutBuffer({ record: true });
    let nowMs = 0;
    const sent = arrivals.map(([ms, waitMs], index) => {
      const audio = Buffer.alloc(ms * 8, index);
      nowMs += waitMs;
      playout.play(audio, nowMs);
      return audio;
    });
    const heard = playout.recording(0, playout.playsUntilMs).filter((byte) => byte !== 0xff);
    return Buffer.concat(sent).equals(heard);
  });
  fc.assert(property, { seed: 1 });
});
