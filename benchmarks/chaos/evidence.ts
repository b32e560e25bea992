import { percentiles } from '@trunkline/simulator';
import { type Crowd, WORDS_A_QUESTION } from './crowd.ts';

const said = ({ events }, type) => events.filter((event) => event.type === type).map(({ text }) => text);

/** A model that lost the history would count its answers from nought again. */
export function keptHistory(record): boolean {
  const counts = [
    ...said(record, 'agent_said')
      .join(' ')
      .matchAll(/number (\d+)/g),
  ].map(([, count]) => Number(count));
  return counts.length > 1 && counts.every((count, index) => index === 0 || count > counts[index - 1]);
}

export function heardApology(record): boolean {
  return said(record, 'agent_said').some((text) => /sorry/i.test(text));
}

export function heardFiller({ events }): boolean {
  return events.some(({ type }) => type === 'filler');
}

/** The last question is left out, since the caller may have hung up in the middle of it. */
export function wordsLost(record, questions: number): number {
  const words = said(record, 'caller_said').join(' ').split(' ').length;
  const expected = questions * WORDS_A_QUESTION;
  const short = said(record, 'caller_said')
    .slice(0, questions)
    .reduce((sum, text) => sum + Math.max(0, WORDS_A_QUESTION - text.split(' ').length), 0);
  return Math.max(short, expected - words);
}

export function usualResponseMs(crowd: Crowd): number {
  return percentiles(crowd.members.flatMap(({ turns }) => turns.slice(0, 1).map((turn) => turn.responseMs))).p50;
}

/** The longest gap in the reply, or the delay to its start, in the turn that a fault fell in. */
export function addedSilenceMs({ turns }, faultAtMs: number, usualMs: number): number {
  const turn = turns.find(({ toMs }) => toMs >= faultAtMs);
  return turn ? Math.max(0, turn.longestGapMs, turn.responseMs - usualMs) : Number.POSITIVE_INFINITY;
}

export function spread(values: number[]): string {
  const { p50, p95 } = percentiles(values);
  return `p50 ${Math.round(p50)} ms, p95 ${Math.round(p95)} ms, worst ${Math.round(Math.max(...values))} ms`;
}
