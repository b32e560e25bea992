import { randomUUID } from 'node:crypto';
import type { OwnedCall } from '@trunkline/cluster';
import type { CallEvent } from '@trunkline/core';

const TURNS = 10;
const VOCABULARY = 20_000;

/** Word n is the nth most common, and as in speech its frequency is about 1/n. */
export const word = (rank: number) =>
  ((rank * 7919 * 104_729) % 26 ** 5).toString(26).replace(/\d/g, (digit) => 'qrstuvwxyz'.charAt(Number(digit)));
const WORDS = Array.from({ length: VOCABULARY }, (_, rank) => word(rank));
export const sentence = (words: number) =>
  Array.from({ length: words }, () => WORDS[Math.floor(VOCABULARY ** Math.random())]).join(' ');

export const turn = (atMs: number): CallEvent[] => [
  { atMs, type: 'caller_said', text: sentence(8) },
  {
    atMs,
    type: 'turn',
    route: 'llm',
    timings: { llmFirstTokenMs: 200, ttsFirstAudioMs: 100, speechEndToAudioMs: 625 },
  },
  { atMs, type: 'agent_said', text: sentence(15), interrupted: false },
];

export function newCall(): OwnedCall {
  const from = `+1${Math.floor(2e9 + Math.random() * 7e9)}`;
  const info = {
    id: randomUUID(),
    gateway: 'twilio',
    agent: 'default',
    from,
    to: '+15550100',
    parameters: {},
    startedAt: Date.now(),
  };
  return { info, epoch: 1, events: Array.from({ length: TURNS }, (_, i) => turn(i * 8_000)).flat() };
}
