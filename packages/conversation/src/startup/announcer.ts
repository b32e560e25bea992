import { durationMs } from '@trunkline/audio';
import type { SessionHost } from '@trunkline/core';
import type { Agent } from '../contracts/agent.ts';
import { EchoDetector } from '../input/echo.ts';
import { languageOf } from '../languages/index.ts';
import type { Meter } from '../meter.ts';
import { Mouth } from '../playout/playout.ts';
import { Sentence } from '../playout/segment.ts';
import { Synthesiser } from '../playout/synthesiser.ts';
import { waitingTone } from '../playout/waiting-tone.ts';
import type { FixedLine } from '../session/context.ts';
import { sentencesOf } from '../text/chunker.ts';
import { joinText } from '../text/words.ts';

/** Says fixed lines, or plays a tone, on a call that has no conversation. It does not listen. */
export class Announcer {
  readonly #host: SessionHost;
  readonly #synthesiser: Synthesiser;
  readonly #mouth: Mouth;
  #toneEndsAt = Number.NEGATIVE_INFINITY;
  #heard = '';
  #voiceFailed = false;

  constructor(host: SessionHost, meter: Meter) {
    this.#host = host;
    this.#synthesiser = new Synthesiser(host, meter);
    this.#mouth = new Mouth(host, this.#synthesiser, new EchoDetector(), {
      began() {},
      advanced() {},
      failed: () => {
        this.#voiceFailed = true;
      },
    });
  }

  /** When the last audio ended, or will. */
  get silentFrom(): number {
    return Math.max(this.#mouth.silentFrom, this.#toneEndsAt);
  }

  /** A line is waiting for the voice, or is playing. */
  get busy(): boolean {
    return this.#mouth.queue.length > 0;
  }

  /** To stop now would cut off something that the caller has begun to hear. */
  playing(now: number): boolean {
    return now < this.#toneEndsAt || (this.busy && this.#mouth.audible);
  }

  say({ text: line, cacheable = false }: FixedLine, agent: Agent): void {
    const heard = (words: string) => {
      this.#heard = joinText(this.#heard, words);
    };
    for (const text of sentencesOf(line, languageOf(agent.language)))
      this.#mouth.add(new Sentence({ text, agent, interruptible: false, cacheable, continues: false, heard }));
  }

  playTone(now: number): void {
    const { line } = this.#host;
    const tone = waitingTone(line.output);
    this.#toneEndsAt = Math.max(now, this.silentFrom) + durationMs(line.output, tone.length);
    line.play(tone);
  }

  marked(name: string): void {
    this.#mouth.marked(name);
  }

  tick(now: number): void {
    this.#synthesiser.tick(now);
    this.#mouth.tick(now);
    if (this.#voiceFailed || (this.#heard && !this.busy)) this.#endLine(now);
    if (this.#voiceFailed) this.playTone(now);
    this.#voiceFailed = false;
  }

  close(): void {
    this.#endLine(this.#host.clock.now());
    this.#synthesiser.close();
  }

  #endLine(now: number): void {
    const interrupted = this.#mouth.cut(now);
    if (this.#heard) this.#host.report({ type: 'agent_said', text: this.#heard, interrupted });
    this.#heard = '';
  }
}
