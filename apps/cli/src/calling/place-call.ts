import { writeFile } from 'node:fs/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import { TELEPHONE, writeWav } from '@trunkline/audio';
import type { CallEvent } from '@trunkline/core';
import { Caller, type CallerAudio, describeEnding, type HeardReply, ifHeard } from '@trunkline/simulator';
import { askServer } from '../admin-client.ts';
import { printable } from '../printable.ts';
import type { Runtime } from '../runtime.ts';
import { checkOutput, readSpeech } from './files.ts';
import type { TargetOptions } from './options.ts';
import { findTarget, signingHint } from './target.ts';

export interface PlaceCallOptions extends TargetOptions {
  readonly in: readonly string[];
  readonly out?: string;
  readonly timeout: number;
  readonly json?: boolean;
}

interface Said {
  readonly speaker: 'caller' | 'agent';
  readonly text: string;
}

const GREETING_WAIT_MS = 2000;
/** Local models can leave this long between two sentences. */
const QUIET_MS = 2000;
const RECORD_WAIT_MS = 5000;

function timesOf(reply: HeardReply | undefined) {
  if (!reply) return null;
  const { responseMs, durationMs, longestGapMs } = reply;
  return {
    responseMs: Math.round(responseMs),
    durationMs: Math.round(durationMs),
    longestGapMs: Math.round(longestGapMs),
  };
}

function describeTimes(times: ReturnType<typeof timesOf>): string {
  if (!times) return 'no reply';
  const gap = times.longestGapMs > 0 ? `, longest gap ${times.longestGapMs} ms` : '';
  return `first sound after ${times.responseMs} ms, ${(times.durationMs / 1000).toFixed(1)} s long${gap}`;
}

/** The last words are reported when the call ends, so this waits for its record. */
async function fetchTranscript(server: Runtime, callId: string): Promise<Said[]> {
  const deadlineMs = performance.now() + RECORD_WAIT_MS;
  let call: { state: string; events?: CallEvent[] } | undefined;
  while (call?.state !== 'ended' && performance.now() < deadlineMs) {
    await sleep(50);
    call = await askServer<typeof call>(server, 'GET', `/calls/${callId}`).catch(() => call);
  }
  if (!call) console.error(`The server has no transcript of call ${callId}.`);
  return (call?.events ?? []).flatMap((event): Said[] => {
    if (event.type === 'caller_said') return [{ speaker: 'caller', text: event.text }];
    return event.type === 'agent_said' ? [{ speaker: 'agent', text: event.text }] : [];
  });
}

async function converse(caller: Caller, speech: readonly CallerAudio[], timeoutMs: number) {
  const listen = async (timeoutMs: number) =>
    timesOf(await ifHeard(caller.waitForReply({ timeoutMs, quietMs: QUIET_MS })));
  const greeting = await listen(GREETING_WAIT_MS);
  const turns = [];
  for (const utterance of speech) {
    await caller.say(utterance);
    turns.push(await listen(timeoutMs));
  }
  return { greeting, turns, ending: await caller.hangUp() };
}

/** Resolves to whether every turn was answered. */
export async function placeCall(url: string | undefined, options: PlaceCallOptions): Promise<boolean> {
  const speech = await Promise.all(options.in.map(readSpeech));
  if (options.out) await checkOutput(options.out, options.in);
  const { name, dialer, server } = await findTarget(url, options);
  const caller = await Caller.dial(dialer);
  if (caller.ending)
    throw new Error(
      `The call to ${name} did not connect (${describeEnding(caller.ending)}).${signingHint(options, server)}`,
    );

  process.once('SIGINT', () => void caller.hangUp());
  if (!options.json) console.error(`Connected to ${name}`);
  const { greeting, turns, ending } = await converse(caller, speech, options.timeout * 1000);
  if (options.out) await writeFile(options.out, writeWav(TELEPHONE, caller.heard));
  const { callId } = caller;
  const transcript = server && callId ? await fetchTranscript(server, callId) : [];

  if (options.json) {
    console.log(JSON.stringify({ callId, transcript, greeting, turns, ending }, null, 2));
  } else {
    const lines = [
      ...transcript.map(({ speaker, text }) => `${`${speaker}:`.padEnd(8)}${printable(text)}`),
      '',
      ...(greeting ? [`Greeting: ${describeTimes(greeting)}`] : []),
      ...turns.map((times, index) => `Turn ${index + 1}: ${describeTimes(times)}`),
      ...(ending.reason === 'caller_hung_up' ? [] : [`The far end ended the call (${describeEnding(ending)}).`]),
      ...(options.out ? [`The agent's side of the call is in ${options.out}`] : []),
    ];
    console.log(lines.join('\n'));
  }
  return turns.every(Boolean);
}
