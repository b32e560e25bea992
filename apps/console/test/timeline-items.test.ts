import fc from 'fast-check';
import { timelineOf, turnsOf } from '../src/console/call/timeline-items.ts';

test('lines and tools stand where they began, though they are reported when they end', () => {
  const items = timelineOf([
    { type: 'tool_started', atMs: 1000, id: 'a', name: 'book', arguments: {} },
    { type: 'tool_finished', atMs: 1400, id: 'a', name: 'book', outcome: 'error', result: 'full' },
    { type: 'tool_started', atMs: 1500, id: 'a', name: 'book', arguments: {} },
    { type: 'agent_said', atMs: 2000, text: 'One', interrupted: true, speech: { startedAgoMs: 1500, durationMs: 700 } },
    { type: 'usage', atMs: 2000, usage: [] },
    { type: 'moved', atMs: 3000, cause: 'crash', worker: 'w2' },
  ]);
  expect(items).toMatchObject([
    { kind: 'agent', startMs: 500, endMs: 1200, interrupted: true },
    { kind: 'tool', startMs: 1000, endMs: 1400, outcome: 'error' },
    { kind: 'tool', startMs: 1500, outcome: 'running' },
    { kind: 'note', text: 'Moved to w2 after a crash' },
  ]);
});

test("a turn's parts add up to its response time, however its stages overlap", () => {
  const ms = fc.option(fc.integer({ min: -100, max: 2000 }), { nil: undefined });
  const timings = fc.record({
    speechEndToAudioMs: fc.nat(3000),
    speechEndToTranscriptMs: ms,
    llmFirstTokenMs: ms,
    ttsFirstAudioMs: ms,
  });
  fc.assert(
    fc.property(timings, (timings) => {
      const [{ parts }] = turnsOf([{ type: 'turn', atMs: 0, route: 'llm', timings }]);
      expect(parts.reduce((sum, part) => sum + part.ms, 0)).toBe(timings.speechEndToAudioMs);
    }),
    { seed: 1 },
  );
});
