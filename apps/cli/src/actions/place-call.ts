import { writeFile } from 'node:fs/promises';
import { TELEPHONE, writeWav } from '@trunkline/audio';
import { Caller, describeEnding } from '@trunkline/simulator';
import { checkOutput, readSpeech } from '@trunkline/tester/calls/files';
import type { TargetOptions } from '@trunkline/tester/calls/target';
import { findTarget, signingHint } from '@trunkline/tester/calls/target';
import { converse, fetchTranscript, type ReplyTimes } from '@trunkline/tester/calls/test-call';
import { printable } from '../printable.ts';

export interface PlaceCallOptions extends TargetOptions {
  readonly in: readonly string[];
  readonly out?: string;
  readonly timeout: number;
  readonly json?: boolean;
}

function describeTimes(times: ReplyTimes): string {
  if (!times) return 'no reply';
  const gap = times.longestGapMs > 0 ? `, longest gap ${times.longestGapMs} ms` : '';
  return `first sound after ${times.responseMs} ms, ${(times.durationMs / 1000).toFixed(1)} s long${gap}`;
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
