// How a turn's cost, the checkpoint and memory grow over a call of an hour: the real pipeline, on a fake clock.
// Run: npx tsx benchmarks/long-call.ts
import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import { FakeCall } from '@trunkline/conversation/testing';
import { startTable } from './support/table.ts';

const MINUTE_MS = 60_000;
/** Memory is read over many calls, so that it stands clear of the process's own. */
const CALLS = 5;

setFlagsFromString('--expose-gc');
const collectGarbage: () => void = runInNewContext('gc');

function usedBytes(): number {
  // Buffers are freed one collection after the objects that held them.
  collectGarbage();
  collectGarbage();
  const { heapUsed, arrayBuffers } = process.memoryUsage();
  return heapUsed + arrayBuffers;
}

let serial = 0;
let promptBytes = 0;

function newCall(): FakeCall {
  return new FakeCall({
    settings: { limits: { callMs: 120 * MINUTE_MS } },
    answers: ({ messages }) => {
      promptBytes = JSON.stringify(messages).length;
      const guest = `guest${serial++}`;
      return `I have a table for ${guest}. ${guest} is booked at seven. Will that suit ${guest} today?`;
    },
  });
}

/** Gives the size of each checkpoint that the turn made, and forgets all that the fakes noted of it. */
async function takeTurn(call: FakeCall): Promise<number[]> {
  await call.ask(`I would like to book a table for ${serial}.`);
  if (call.ending) throw new Error(`The call ended: ${call.ending.reason}`);
  const { events, checkpoints, line, llm, tts, stt } = call;
  const sizes = checkpoints.map((snapshot) => JSON.stringify(snapshot).length);
  const logs = [events, checkpoints, line.played, line.captions, llm.requests, tts.texts, stt.stream?.writes ?? []];
  for (const log of logs) log.length = 0;
  return sizes;
}

async function talkUntil(calls: readonly FakeCall[], minute: number): Promise<number[][]> {
  const turns = await Promise.all(
    calls.map(async (call) => {
      const sizes = [];
      while (call.clock.now() < minute * MINUTE_MS) sizes.push(await takeTurn(call));
      return sizes;
    }),
  );
  return turns.flat();
}

// Gets the code compiled. They live to the end, since V8 drops compiled code along with the last objects of a shape.
const warmUpCalls = [newCall(), newCall()];
await talkUntil(warmUpCalls, 20);

const idleBytes = usedBytes();
const calls = Array.from({ length: CALLS }, newCall);
const printRow = startTable(
  'Minute',
  'CPU ms a turn',
  'Checkpoints a turn',
  'Checkpoint, kB',
  'Prompt, kB',
  'kB a call',
);
for (const minute of [1, 6, 60]) {
  await talkUntil(calls, minute - 1);
  const before = process.cpuUsage();
  const turns = await talkUntil(calls, minute);
  const { user, system } = process.cpuUsage(before);
  printRow(
    minute,
    ((user + system) / 1000 / turns.length).toFixed(1),
    (turns.flat().length / turns.length).toFixed(1),
    (Math.max(...turns.flat()) / 1000).toFixed(1),
    (promptBytes / 1000).toFixed(1),
    ((usedBytes() - idleBytes) / calls.length / 1000).toFixed(0),
  );
}
for (const { session } of [...warmUpCalls, ...calls]) session.close({ reason: 'caller_hung_up' });
