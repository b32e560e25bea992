import { dtmfTones, durationMs, silence } from '@trunkline/audio';
import type { ToolCall } from '@trunkline/core';
import type { Parts } from '../dialogue/parts.ts';
import { languageOf } from '../languages/index.ts';
import { Sentence, type SentenceOptions } from '../playout/segment.ts';
import type { FixedLine } from '../session/context.ts';
import type { AssistantEntry, ToolRecord } from '../session/history.ts';
import { Chunker, sentencesOf } from '../text/chunker.ts';
import { hasWords, joinText } from '../text/words.ts';
import { spanOf } from './timings.ts';

/** Words that have waited this long for their sentence's end are spoken, if the line has nothing else to play. */
const TRICKLE_MS = 1500;
/** A full stop that no token has followed for this long ends its sentence. Only a slow model's tokens come so far apart. */
const PAUSE_MS = 300;

/** What one reply says: it feeds the mouth, and keeps the history and the captions true to what is heard. */
export class Speech {
  heard: string;
  /** The reply has said or done something that the caller can hear. */
  started = false;
  readonly #parts: Parts;
  readonly #entries: AssistantEntry[] = [];
  #caption: string;
  #chunker: Chunker | undefined;
  #beganAt: number | undefined;
  #flushAt = 0;
  #writtenAt = 0;
  /** The sentences that the current writer has queued. */
  readonly #written = new Set<Sentence>();
  #continues = false;

  constructor(parts: Parts, heardBeforeMove = '') {
    this.#parts = parts;
    this.heard = this.#caption = heardBeforeMove;
  }

  write(text: string): void {
    const { agent, host } = this.#parts;
    // A token counts even if all its text was held back.
    this.#writtenAt = host.clock.now();
    if (text === '') return;
    this.#chunker ??= new Chunker(languageOf(agent.language), (sentence) => this.#addWritten(sentence));
    if (!this.#chunker.waiting) this.#flushAt = this.#writtenAt + TRICKLE_MS;
    this.#chunker.write(text);
    if (agent.llm.slow) this.#chunker?.flushPhrase();
  }

  say(line: FixedLine): void {
    this.flush();
    for (const text of sentencesOf(line.text, languageOf(this.#parts.agent.language))) this.#add({ ...line, text });
    this.#continues = false;
  }

  playDigits(digits: string): void {
    const { agent, host, mouth } = this.#parts;
    const tones = new Sentence({
      text: '',
      agent,
      interruptible: false,
      cacheable: false,
      continues: false,
      heard() {},
    });
    const { line } = host;
    const sound = dtmfTones(digits, line.output);
    line.sendDigits?.(digits);
    // Digits that go as messages take as long, and a hang-up or a move must not cut them short.
    tones.audio.append(line.sendDigits ? silence(line.output, durationMs(line.output, sound.length)) : sound);
    tones.synthesis = 'done';
    mouth.add(tones);
  }

  /** Gives the next words their place in the history, before they are known. */
  reserve(): { wrote(text: string): void; heard: SentenceOptions['heard'] } {
    const entry = this.#entry();
    this.started = true;
    return {
      wrote: (text) => {
        entry.written = joinText(entry.written, text);
      },
      heard: (words) => {
        entry.heard = joinText(entry.heard, words);
        this.heard = joinText(this.heard, words);
      },
    };
  }

  /** Captions the words of a sentence that had none when it was queued. */
  preview(text: string): void {
    this.#caption = joinText(this.heard, text);
    this.#parts.host.line.caption?.({ speaker: 'agent', text: this.#caption, final: false });
  }

  recordToolCalls(calls: readonly ToolCall[]): ToolRecord[] {
    this.flush();
    const records = calls.map((call) => ({ call }));
    const entry = this.#entry();
    entry.tools = [...entry.tools, ...records];
    return records;
  }

  /** The text so far is all that its writer has to say. */
  flush(): void {
    this.#chunker?.end();
    this.#chunker = undefined;
    this.#written.clear();
    this.#continues = false;
  }

  /** Silences what the current writer has written, which has proved not to be for the caller. */
  retract(paused: boolean): void {
    const { mouth, host } = this.#parts;
    this.#chunker = undefined;
    if (this.#written.size === 0) return;
    const others = mouth.queue.filter((sentence) => sentence.text && !this.#written.has(sentence));
    this.#written.clear();
    mouth.cut(host.clock.now());
    mouth.expectsMore = true;
    if (paused) mouth.pause(host.clock.now());
    for (const entry of this.#entries) entry.written = entry.heard;
    this.#caption = this.heard;
    this.started = this.#continues = false;
    for (const { script } of others) this.#add(script);
  }

  /** Forgets the start of a sentence that will never be completed. */
  dropUnfinished(): void {
    this.#chunker = undefined;
  }

  tick(now: number): void {
    const chunker = this.#chunker;
    if (!chunker?.waiting || this.#parts.mouth.queue.some(({ mark }) => !mark)) return;
    if (now - this.#writtenAt >= PAUSE_MS && !this.#parts.agent.llm.slow) chunker.flushSentence();
    if (now < this.#flushAt) return;
    if (now - this.#writtenAt >= TRICKLE_MS) chunker.end();
    else chunker.flushWords();
    this.#flushAt = now + TRICKLE_MS;
  }

  began(sentence: Sentence): void {
    this.#beganAt ??= this.#parts.host.clock.now();
    if (sentence.script.text === '') return;
    this.#caption = joinText(this.#caption, sentence.text);
    this.#parts.host.line.caption?.({ speaker: 'agent', text: this.#caption, final: false });
  }

  /** Silences the rest, and reports what was heard. */
  end(now: number, unfinished: boolean): void {
    const { host, mouth } = this.#parts;
    const interrupted = mouth.cut(now) || unfinished;
    for (const entry of this.#entries) entry.written = entry.heard;
    if (this.#caption) host.line.caption?.({ speaker: 'agent', text: this.heard, final: true });
    if (this.heard)
      host.report({
        type: 'agent_said',
        text: this.heard,
        interrupted,
        ...spanOf(this.#beganAt, mouth.silentFrom, now),
      });
  }

  /** A filler said while tools run belongs before their results, so that the model's turn comes after them. */
  #entry(): AssistantEntry {
    const last = this.#entries.at(-1);
    if (last && (last.tools.length === 0 || last.tools.some(({ result }) => result === undefined))) return last;
    const entry = this.#parts.history.addAgent();
    this.#entries.push(entry);
    return entry;
  }

  #addWritten(sentence: string): void {
    const text = this.#parts.hooks.sentence(sentence);
    if (hasWords(text)) this.#written.add(this.#add({ text }));
  }

  #add({ text, interruptible = true, cacheable = false }: FixedLine): Sentence {
    const { agent, mouth, host } = this.#parts;
    const { heard, wrote } = this.reserve();
    wrote(text);
    const sentence = new Sentence({ text, agent, interruptible, cacheable, continues: this.#continues, heard });
    this.#continues = true;
    this.#flushAt = host.clock.now() + TRICKLE_MS;
    mouth.add(sentence);
    return sentence;
  }
}
