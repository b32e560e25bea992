import { jest } from '@jest/globals';
import { frameClock } from '../src/caller/frame-clock.ts';
import { PlayoutBuffer } from '../src/caller/playout-buffer.ts';
import { pacedPlayout } from '../src/sip/playout.ts';

afterEach(() => jest.restoreAllMocks().useRealTimers());

test.each([
  ['the far end', false, 80],
  ['this process', true, 0],
])('a pause of %s in paced audio leaves a gap that is its own', (_who, stalled, gapMs) => {
  jest.useFakeTimers({ doNotFake: ['performance'] });
  let nowMs = 1000;
  jest.spyOn(performance, 'now').mockImplementation(() => nowMs);
  const buffer = new PlayoutBuffer({ record: false });
  const play = pacedPlayout({ play: (audio, unreadMs) => buffer.play(audio, nowMs, unreadMs) });
  const leave = frameClock.join(() => {});
  play(Buffer.alloc(160, 1));
  for (let ms = 0; ms < 100; ms++) {
    nowMs++;
    if (!stalled) jest.advanceTimersByTime(1);
  }
  play(Buffer.alloc(160, 1));
  leave();
  expect(buffer.speech.longestGapMs).toBe(gapMs);
});
