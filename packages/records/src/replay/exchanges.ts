import { type CallEvent, keysIn } from '@trunkline/core';
import { isAnswerSound } from './cut-off.ts';

type EventOf<Type> = Extract<CallEvent, { type: Type }>;
type Span = [startMs: number, endMs: number];

/** A scenario's step in which the caller acts. It has one of the first five fields. */
export interface CallerStep {
  readonly say?: string;
  readonly interrupt?: string;
  readonly goOn?: string;
  readonly press?: string;
  readonly waitMs?: number;
  readonly afterMs?: number;
  readonly clipMs?: Span;
}

/** One turn of the caller's, and all that happened until their next. The first, with the greeting, has no steps. */
export interface Exchange {
  readonly steps: CallerStep[];
  readonly events: CallEvent[];
}

/** Stands for keys that a record does not hold. */
export const SECRET_KEYS = '[secret]';
/** What a record has in place of words that it must not hold. */
export const MASK_LABEL = /\[(?:card|secret|redacted|digits)\]/;
export const MAX_STEP_CHARACTERS = 1000;

/** A caller who speaks this soon into a reply cannot be answering it, and is going on with their own turn. */
const REACTION_MS = 1000;
const MAX_PAUSE_MS = 2500;
/** A caller who begins this close to the end of a line has heard it. The start of speech is known only to a VAD window. */
const LAST_SOUND_MS = 64;
/** A line that follows the last after this long, with no cause in between, was brought on by the caller's silence. */
const UNPROMPTED_MS = 2000;
const CAUSES: readonly CallEvent['type'][] = ['tool_finished', 'warm_transfer', 'handed_off', 'error', 'moved'];
/** A replayed silence lasts this much longer, so that what it brought on has begun. */
const MARGIN_MS = 200;

function spanOf({ atMs, speech }: EventOf<'caller_said' | 'agent_said'>): Span | undefined {
  if (!speech?.durationMs) return undefined;
  const startMs = Math.max(0, Math.round(atMs - speech.startedAgoMs));
  return [startMs, startMs + Math.round(speech.durationMs)];
}

const startOf = (event: CallEvent) => (event.type === 'agent_said' && spanOf(event)?.[0]) || event.atMs;
const endOf = (event: CallEvent) =>
  ((event.type === 'agent_said' || event.type === 'caller_said') && spanOf(event)?.[1]) || event.atMs;
const delay = (from: number, to: number) => ({ afterMs: Math.max(0, Math.round(to - from)) });
const isLine = (event: CallEvent) => event.type === 'agent_said' || event.type === 'awaiting_keys';

/** `before` holds the events of the exchange that was under way. */
function spokenStep(event: EventOf<'caller_said'>, before: readonly CallEvent[]): CallerStep {
  const text = event.text.trim().slice(0, MAX_STEP_CHARACTERS);
  const clipMs = spanOf(event);
  const at = before.findLastIndex(({ type }) => type === 'caller_said');
  const [previous, since] = [before[at], before.slice(at + 1)];
  const [sound, line] = [since.find(isAnswerSound), since.findLast(isLine)];
  const asksForKeys = since.some(({ type }) => type === 'awaiting_keys');
  const wasCut = sound && !asksForKeys && (line?.type !== 'agent_said' || line.interrupted);
  if (!clipMs) return wasCut ? { interrupt: text } : { say: text };

  const [startMs] = clipMs;
  const heardOut = line?.type === 'agent_said' && !line.interrupted && endOf(line) - LAST_SOUND_MS <= startMs;
  if (previous?.type === 'caller_said' && previous.speech && !asksForKeys && !heardOut) {
    const pause = delay(endOf(previous), startMs);
    const intoReplyMs = sound ? startMs - startOf(sound) : -1;
    if (intoReplyMs < 0 || (intoReplyMs < REACTION_MS && pause.afterMs <= MAX_PAUSE_MS))
      return { goOn: text, ...pause, clipMs };
  }
  if (sound && !asksForKeys && (wasCut || (line && startMs < endOf(line) - REACTION_MS)))
    return { interrupt: text, ...delay(startOf(sound), startMs), clipMs };
  return { say: text, ...(line && delay(endOf(line), startMs)), clipMs };
}

/** A form reports an entry only once it is complete, so only a single key has a known time. */
function keyedStep(keys: string, atMs: number, before: readonly CallEvent[]): CallerStep {
  const line = before.findLast(isLine);
  return { press: keys, ...(line && keys.length === 1 && delay(endOf(line), atMs)) };
}

/** Keys that a tool asked for are in no event of their own. Returns undefined if the caller spoke or hung up instead. */
function keyEntryStep(askedAtMs: number, later: readonly CallEvent[]): CallerStep | undefined {
  for (const event of later) {
    if (event.type === 'caller_said') return undefined;
    if (event.type === 'tool_finished') {
      const { digits, error } = Object(event.result);
      if (/^\d+$/.test(digits)) return { press: `${digits}#` };
      if (event.outcome === 'ok') return { press: SECRET_KEYS };
      const spoke = later.find(({ type }) => type === 'caller_said' || type === 'agent_said');
      if (spoke?.type !== 'agent_said' || spoke.interrupted) return undefined;
      return /did not key in/.test(error) ? { waitMs: event.atMs - askedAtMs + MARGIN_MS } : { press: SECRET_KEYS };
    }
    if (event.type === 'awaiting_keys' || (event.type === 'agent_said' && !event.interrupted))
      return { press: SECRET_KEYS };
  }
  return undefined;
}

function silenceBefore(event: EventOf<'agent_said'>, before: readonly CallEvent[]): CallerStep | undefined {
  const last = before.findLast(({ type }) => type === 'agent_said' || type === 'caller_said' || CAUSES.includes(type));
  if (last?.type !== 'agent_said') return undefined;
  const silentMs = startOf(event) - endOf(last);
  return silentMs > UNPROMPTED_MS ? { waitMs: Math.round(silentMs + MARGIN_MS) } : undefined;
}

export function isMasked({ say, interrupt, goOn }: CallerStep): boolean {
  return MASK_LABEL.test(say ?? interrupt ?? goOn ?? '');
}

/** Leaves out a step's clip if there is no audio for it. A recording is silent where words were masked. */
export function replayable(step: CallerStep, hasRecording: boolean): CallerStep {
  const { clipMs: _clip, ...withoutClip } = step;
  return hasRecording && !isMasked(step) ? step : withoutClip;
}

/** Divides a recorded call by what the caller did, and gives the steps that would do the same again. */
export function exchangesOf(events: readonly CallEvent[]): Exchange[] {
  let current: Exchange = { steps: [], events: [] };
  const exchanges = [current];
  const take = (step: CallerStep | undefined) => {
    if (step?.goOn) current.steps.push(step);
    else if (step) {
      current = { steps: [step], events: [] };
      exchanges.push(current);
    }
  };
  for (const [index, event] of events.entries()) {
    if (event.type === 'caller_said') {
      const keys = keysIn(event.text);
      // Words that the caller was still saying as they hung up have no times, and got no answer.
      const unfinished = !event.speech && !keys && !events.slice(index).some(isAnswerSound);
      if (unfinished || event.text.trim() === '') continue;
      take(keys ? keyedStep(keys, event.atMs, current.events) : spokenStep(event, current.events));
    } else if (event.type === 'agent_said') take(silenceBefore(event, current.events));
    current.events.push(event);
    if (event.type === 'awaiting_keys') take(keyEntryStep(event.atMs, events.slice(index + 1)));
  }
  return exchanges;
}
