import { setTimeout as sleep } from 'node:timers/promises';
import type { CallEvent } from '@trunkline/core';
import { askServer } from '@trunkline/server/admin-client';
import type { Runtime } from '@trunkline/server/runtime';
import { type Caller, type CallerAudio, type HeardReply, ifHeard } from '@trunkline/simulator';

interface TranscriptLine {
  readonly speaker: 'caller' | 'agent';
  readonly text: string;
}

const GREETING_WAIT_MS = 2000;
/** Local models can leave this long between two sentences. */
const QUIET_MS = 2000;
const RECORD_WAIT_MS = 5000;

export type ReplyTimes = ReturnType<typeof timesOf>;

function timesOf(reply: HeardReply | undefined) {
  if (!reply) return null;
  const { responseMs, durationMs, longestGapMs } = reply;
  return {
    responseMs: Math.round(responseMs),
    durationMs: Math.round(durationMs),
    longestGapMs: Math.round(longestGapMs),
  };
}

/** Waits for the call's record, because the last transcript is reported only when the call ends. */
export async function fetchTranscript(server: Runtime, callId: string): Promise<TranscriptLine[]> {
  const deadlineMs = performance.now() + RECORD_WAIT_MS;
  let call: { state: string; events?: CallEvent[] } | undefined;
  while (call?.state !== 'ended' && performance.now() < deadlineMs) {
    await sleep(50);
    call = await askServer<typeof call>(server, 'GET', `/calls/${callId}`).catch(() => call);
  }
  if (!call) console.error(`The server has no transcript of call ${callId}.`);
  return (call?.events ?? []).flatMap((event): TranscriptLine[] => {
    if (event.type === 'caller_said') return [{ speaker: 'caller', text: event.text }];
    return event.type === 'agent_said' ? [{ speaker: 'agent', text: event.text }] : [];
  });
}

/** Plays each utterance after the reply to the one before, and hangs up. */
export async function converse(caller: Caller, speech: readonly CallerAudio[], timeoutMs: number) {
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
