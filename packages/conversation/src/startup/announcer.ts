import { durationMs } from '@trunkline/audio';
import type { SessionHost } from '@trunkline/core';
import type { Agent } from '../contracts/agent.ts';
import { EchoDetector } from '../input/echo.ts';
import type { Meter } from '../meter.ts';
import { Playout } from '../playout/playout.ts';
import type { FixedLine } from '../playout/segment.ts';
import { Synthesiser } from '../playout/synthesiser.ts';
import { waitingTone } from '../playout/waiting-tone.ts';
import { segmentsOf } from '../session/phrases.ts';
import { joinText } from '../text/words.ts';

/** Says fixed lines, or plays a tone, on a call that has no conversation. Nothing can interrupt them. */
export class Announcer {
  readonly #host: SessionHost;
  readonly #synthesiser: Synthesiser;
  readonly #playout: Playout;
  #toneEndsAt = Number.NEGATIVE_INFINITY;
  #heard = '';
  #voiceFailed = false;

  constructor(host: SessionHost, meter: Meter) {
    this.#host = host;
    this.#synthesiser = new Synthesiser(host, meter);
    this.#playout = new Playout(host, this.#synthesiser, new EchoDetector(), {
      segmentStarted() {},
      segmentFinished() {},
      ttsFailed: () => {
        this.#voiceFailed = true;
      },
    });
  }

  /** When the last audio that was sent ended, or will end. */
  get silentFrom(): number {
    return Math.max(this.#playout.silentFrom, this.#toneEndsAt);
  }

  /** A line is waiting for the voice, or is playing. */
  get busy(): boolean {
    return this.#playout.queue.length > 0;
  }

  /** To stop now would cut off something that the caller has begun to hear. */
  playing(now: number): boolean {
    return now < this.#toneEndsAt || (this.busy && this.#playout.audible);
  }

  say(line: FixedLine, agent: Agent): void {
    const onHeard = (words: string) => {
      this.#heard = joinText(this.#heard, words);
    };
    for (const segment of segmentsOf(agent, line, onHeard)) this.#playout.add(segment);
  }

  playTone(now: number): void {
    const { line } = this.#host;
    const tone = waitingTone(line.output);
    this.#toneEndsAt = Math.max(now, this.silentFrom) + durationMs(line.output, tone.length);
    line.play(tone);
  }

  marked(name: string): void {
    this.#playout.marked(name);
  }

  tick(now: number): void {
    this.#synthesiser.tick(now);
    this.#playout.tick(now);
    if (this.#voiceFailed || (this.#heard && !this.busy)) this.#endLine(now);
    if (this.#voiceFailed) this.playTone(now);
    this.#voiceFailed = false;
  }

  close(): void {
    this.#endLine(this.#host.clock.now());
    this.#synthesiser.close();
  }

  #endLine(now: number): void {
    const interrupted = this.#playout.clear(now);
    if (this.#heard) this.#host.report({ type: 'agent_said', text: this.#heard, interrupted });
    this.#heard = '';
  }
}
