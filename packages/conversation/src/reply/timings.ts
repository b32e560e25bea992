import type { SpeechPause, SpeechSpan, TurnTimings } from '@trunkline/core';
import type { Segment } from '../playout/segment.ts';

export interface CallerTurn {
  readonly text: string;
  /** What STT thinks the whole turn may have been, with `text` first. */
  readonly alternatives?: readonly string[];
  /** The caller may yet go on, so nothing that cannot be undone happens before this time. */
  readonly actFrom?: number;
  /** Where the turn is in the call's recording. */
  readonly spokenFrom?: number | undefined;
  readonly spokenTo?: number | undefined;
  /** The time from which the caller's silence counts. */
  readonly speechEndedAt?: number | undefined;
  readonly transcribedAt?: number;
}

function between(from: number | undefined, to: number | undefined): number | undefined {
  return from === undefined || to === undefined ? undefined : Math.max(0, Math.round(to - from));
}

/** Returns the latency of each stage. `first` is the answer's first segment, unless only a filler was heard. */
export function timingsOf(
  turn: CallerTurn,
  llm: { startedAt: number; firstTokenAt?: number },
  first: Segment | undefined,
  fillerAt: number | undefined,
): TurnTimings {
  const timings = {
    speechEndToTranscriptMs: between(turn.speechEndedAt, turn.transcribedAt),
    llmFirstTokenMs: between(llm.startedAt, llm.firstTokenAt),
    ttsFirstAudioMs: between(first?.requestedAt, first?.firstAudioAt),
    transcriptToAudioMs: between(turn.transcribedAt, first?.startsAt),
    speechEndToAudioMs: between(turn.speechEndedAt, first?.startsAt),
    speechEndToSoundMs: between(turn.speechEndedAt, fillerAt ?? first?.startsAt),
  };
  return Object.fromEntries(Object.entries(timings).filter(([, ms]) => ms !== undefined));
}

/** The `speech` field of an event reported at `now`, where both ends are known. */
export function spanOf(
  startedAt: number | undefined,
  endedAt: number | undefined,
  now: number,
  pauses: readonly SpeechPause[] = [],
): { speech?: SpeechSpan } {
  const startedAgoMs = between(startedAt, now);
  const durationMs = between(startedAt, endedAt);
  if (startedAgoMs === undefined || durationMs === undefined) return {};
  return { speech: { startedAgoMs, durationMs, ...(pauses.length > 0 && { pauses }) } };
}
