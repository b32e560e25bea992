import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { jest } from '@jest/globals';
import { runLoad, ServerMeter, syntheticSpeech, twilioDialer } from '../src/index.ts';
import { sound, startBot } from './bot.ts';

const speech = syntheticSpeech(200);
const SCRIPT = { speech: [speech], bargeInShare: 0, minReplyMs: 0, replyTimeoutMs: 10_000 };
const payloadOf = (index) => speech.frames.at(index).base64;

/** Loads a bot that calls `answer` at the end of each question, until `enough` says that it has been seen. */
async function load({ answer, heardStart = () => {}, script = {}, enough, verbs }) {
  const bot = await startBot({
    routes: { '/answer': verbs ?? '<Connect><Stream url="WS/stream"/></Connect>' },
    onMessage({ media }, stream) {
      if (media?.payload === payloadOf(0)) heardStart(stream);
      if (media?.payload === payloadOf(-1)) answer(stream);
    },
  });
  const stop = new AbortController();
  return runLoad({
    dialer: twilioDialer(`${bot.url}/answer`),
    script: { ...SCRIPT, ...script },
    calls: 3,
    rampMs: 0,
    durationMs: 25_000,
    signal: stop.signal,
    onProgress: ({ outcomes }) => enough?.(outcomes) && stop.abort(),
  }).finally(bot.close);
}

jest.setTimeout(30_000);

test.concurrent('times whole replies, and finds no fault in them', async () => {
  const answer = (stream) => setTimeout(() => stream.play(sound(100)), 60);
  const result = await load({ answer, enough: ({ replies }) => replies >= 3 });
  expect(result).toMatchObject({ connected: 3, dropped: 0, unanswered: 0, gappedReplies: 0, endings: {} });
  expect(result.responseMs.p50).toBeGreaterThan(55);
});

test.concurrent('finds a gap, even one so long that the caller has begun to speak', async () => {
  const result = await load({
    answer: (stream) => stream.play(sound(100)),
    heardStart: (stream) => stream.play(sound(20)),
    enough: ({ gappedReplies }) => gappedReplies >= 3,
  });
  expect(result.gappedReplies).toBeGreaterThanOrEqual(3);
});

test.concurrent.each([
  ['silence', 'unanswered', () => {}, { replyTimeoutMs: 50 }],
  ['part of a reply', 'cutShort', (stream) => stream.play(sound(100)), { minReplyMs: 200 }],
])('counts %s as %s', async (_, fault, answer, script) => {
  const result = await load({ answer, script, enough: (outcomes) => outcomes[fault] >= 3 });
  expect(result[fault]).toBeGreaterThanOrEqual(3);
});

test.concurrent('times a barge-in until the buffer is cleared', async () => {
  const result = await load({
    answer: (stream) => stream.play(sound(20_000)),
    heardStart: (stream) => stream.send('clear'),
    script: { bargeInShare: 1 },
    enough: ({ bargeInMs }) => bargeInMs,
  });
  expect(result.bargeInMs.p50).toBeGreaterThanOrEqual(20);
  expect(result.bargeInMs.max).toBeLessThan(10_000);
});

test.concurrent('tells dropped calls from refused ones, and stops when none is left', async () => {
  expect(await load({ answer: (stream) => stream.socket.close() })).toMatchObject({ dropped: 3, refused: 0 });
  const refused = await load({ verbs: '<Reject reason="busy"/>' });
  expect(refused).toMatchObject({ dropped: 0, refused: 3, endings: { 'rejected: busy': 3 } });
});

(process.platform === 'linux' ? test : test.skip)("the meter counts a process's children", async () => {
  const burn =
    'process.stdin.on("data", () => { while (process.cpuUsage().user < 200e3); console.log(); }); console.log()';
  const shell = spawn('sh', ['-c', '"$0" -e "$1"; exit', process.execPath, burn]);
  await once(shell.stdout, 'data');
  const usage = await (await ServerMeter.attach({ pids: [shell.pid] })).start();
  shell.stdin.write('go');
  await once(shell.stdout, 'data');
  const { cores, processes, memoryBytes } = await usage(1);
  shell.stdin.end();
  expect(processes.map(({ name }) => name)).toEqual(['sh', 'node']);
  expect(cores).toBeGreaterThan(0);
  expect(cores).toBeCloseTo(processes[1].cores);
  expect(memoryBytes).toBeGreaterThan(5e6);
});
