import type { SessionHost } from '@trunkline/core';
import type { Agent } from '../contracts/agent.ts';
import { languageOf } from '../languages/index.ts';
import type { Reply } from '../reply/reply.ts';
import { agentLine, phrase } from '../session/phrases.ts';
import type { Playout } from './playout.ts';
import { PreparedLine } from './prepared-line.ts';
import { type FixedLine, Segment } from './segment.ts';
import type { Synthesiser } from './synthesiser.ts';
import { waitingTone } from './waiting-tone.ts';

/** How far into a silence each kind of line is requested from TTS, and is played. */
const ACKNOWLEDGEMENT = { prepareMs: 1100, playMs: 1700 };
const FILLER = { prepareMs: 1700, playMs: 2700 };
/** A tool's filler is said once the tool has run in silence for `afterMs`, or by `byMs` in place of an acknowledgement. */
const TOOL_FILLER = { afterMs: 1000, byMs: 1450 };
/** Where the agent waited so long for the caller that a line would be due at once, this much of that silence counts. */
const EARLIER_SILENCE_MS = 700;
/** The phrase would be tiresome every few seconds, so this many tones come between two of them. */
const TONES_BETWEEN_PHRASES = 2;

/** One stretch of time in which the caller waits for the agent. */
export interface Wait {
  readonly since: number;
  acknowledgementPrepared: boolean;
  fillerPrepared: boolean;
  filled: boolean;
  tones: number;
}

export function startWait(since: number, now: number): Wait {
  const from = now - since < ACKNOWLEDGEMENT.playMs ? since : now - EARLIER_SILENCE_MS;
  return { since: from, acknowledgementPrepared: false, fillerPrepared: false, filled: false, tones: 0 };
}

/** The wait of a caller who has already been kept in silence, so that an answer is acknowledged at once. */
export function overdueWait(now: number): Wait {
  return { ...startWait(now, now), since: now - ACKNOWLEDGEMENT.playMs };
}

/** A speech-to-speech model's voice is not that of the agent's `tts`, so it has none unless the agent lists some. */
function acknowledgementsOf(agent: Agent): FixedLine[] {
  if (agent.acknowledgements) return agent.acknowledgements.map((text) => agentLine(agent, text));
  return agent.sts ? [] : languageOf(agent.language).acknowledgements.map((text) => ({ text, cacheable: true }));
}

/** A language without built-in phrases falls back on English ones, and a tone serves its callers better. */
function fillerOf(agent: Agent): FixedLine | undefined {
  const foreign = languageOf(agent.language).phrases === languageOf('en').phrases && !/^en\b/.test(agent.language);
  return foreign && !agent.phrases.filler ? undefined : phrase(agent, 'filler');
}

/**
 * Decides what a waiting caller hears, whatever keeps them waiting: a running tool's filler, a short acknowledgement
 * before a late answer, and then `phrases.filler` or a tone. Only a tool's filler is part of the reply and its history.
 */
export class DeadAirFiller {
  readonly #host: SessionHost;
  readonly #playout: Playout;
  readonly #acknowledgement: PreparedLine;
  readonly #filler: PreparedLine;
  #acknowledged = 0;

  constructor(host: SessionHost, playout: Playout, synthesiser: Synthesiser) {
    this.#host = host;
    this.#playout = playout;
    this.#acknowledgement = new PreparedLine(playout, synthesiser);
    this.#filler = new PreparedLine(playout, synthesiser);
  }

  step(wait: Wait, agent: Agent, reply: Reply | undefined, now: number): void {
    const silentMs = now - Math.max(wait.since, this.#playout.silentFrom);
    if (silentMs < TOOL_FILLER.afterMs) return;
    const unanswered = reply?.answering === true && !this.#playout.audible;
    if (reply && this.#toolFillerIsDue(reply, unanswered, silentMs, now)) reply.sayToolFiller();
    if (silentMs >= FILLER.prepareMs && !wait.fillerPrepared) {
      wait.fillerPrepared = true;
      this.#filler.prepare(agent, fillerOf(agent));
    }
    const acknowledgement = unanswered ? this.#stepAcknowledgement(wait, agent, silentMs) : undefined;
    const segment = acknowledgement ?? (silentMs >= FILLER.playMs ? this.#nextFiller(wait, agent) : undefined);
    if (!segment) return;
    wait.filled = true;
    wait.tones = segment.text ? 0 : wait.tones + 1;
    this.#host.report({ type: 'filler', text: segment.text, waitedMs: Math.round(silentMs) });
    this.#playout.playFiller(segment, now);
    reply?.fillerStarted(now);
  }

  #toolFillerIsDue({ toolWaitingSince }: Reply, unanswered: boolean, silentMs: number, now: number): boolean {
    if (toolWaitingSince === undefined || this.#playout.queue.length > 0) return false;
    const ranMs = now - toolWaitingSince;
    // The filler of a tool that began later than `byMs` might not be synthesised in time.
    return (
      ranMs >= TOOL_FILLER.afterMs ||
      (unanswered && silentMs >= TOOL_FILLER.byMs && silentMs - ranMs < TOOL_FILLER.byMs)
    );
  }

  #stepAcknowledgement(wait: Wait, agent: Agent, silentMs: number): Segment | undefined {
    if (silentMs >= ACKNOWLEDGEMENT.prepareMs && !wait.acknowledgementPrepared) {
      const lines = acknowledgementsOf(agent);
      wait.acknowledgementPrepared = true;
      this.#acknowledgement.prepare(agent, lines[this.#acknowledged % lines.length]);
    }
    if (silentMs < ACKNOWLEDGEMENT.playMs || !this.#acknowledgement.line) return undefined;
    // Where TTS is what is late, only the filler may be in the cache.
    if (!this.#acknowledgement.ready) return this.#filler.ready ? this.#filler.toSegment(agent) : undefined;
    this.#acknowledged++;
    return this.#acknowledgement.toSegment(agent);
  }

  #nextFiller(wait: Wait, agent: Agent): Segment {
    const filler = this.#filler;
    const repeats = this.#playout.silentFrom > wait.since && this.#playout.recentText.endsWith(filler.text);
    if (filler.ready && !(repeats && wait.tones < TONES_BETWEEN_PHRASES)) return filler.toSegment(agent);
    return Segment.ofAudio({ text: '', agent }, waitingTone(this.#host.line.output));
  }
}
