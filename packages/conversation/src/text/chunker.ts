import type { Language } from '../languages/index.ts';
import { speakable } from './speakable.ts';

/** A longer run without a sentence end is cut at a space. */
const MAX_CHARACTERS = 300;
/** A shorter first clause would end before the audio after it is ready. */
const MIN_CLAUSE_MS = 1100;
/** Even a slow writer writes this many letters while one is spoken. */
const WRITING_LEAD = 4;

const CLOSERS = `["'”’»)\\]」』）*_]*`;
const CANDIDATE = new RegExp(`\\n|[.!?…。！？｡।॥؟۔።။។]+${CLOSERS}|[,;:—，、；،]`, 'g');
const CLAUSE_MARK = /^[,;:—，、；،]/;
/** These marks also occur inside numbers, names and addresses, so only a space after them proves an end. */
const NEEDS_SPACE = /^[.!?,;:]/;
/** Nobody wants to hear code or a model's reasoning. */
const SILENT_BLOCK = /```|<think>|<tool_call>/;
const BLOCK_ENDS: Record<string, string> = { '```': '```', '<think>': '</think>', '<tool_call>': '</tool_call>' };

/** Cuts streamed text into speakable sentences. The first piece may be a clause, so that speech starts sooner. */
export class Chunker {
  readonly #language: Language;
  readonly #emit: (sentence: string) => void;
  #pending = '';
  #blockEnd: string | undefined;
  #hurried: boolean;
  #emittedLength = 0;

  constructor(language: Language, emit: (sentence: string) => void, hurried = true) {
    this.#language = language;
    this.#emit = emit;
    this.#hurried = hurried;
  }

  get waiting(): boolean {
    return this.#pending !== '' && !this.#blockEnd;
  }

  write(text: string): void {
    this.#pending += text;
    while (this.#leaveBlock()) {
      const block = SILENT_BLOCK.exec(this.#pending);
      const end = this.#findEnd(block ? this.#pending.slice(0, block.index) : this.#pending);
      if (end > 0) this.#cut(end);
      else if (block) this.#enterBlock(block);
      else return;
    }
  }

  /**
   * For a slow writer: lets a piece out in mid-sentence, if the latest word begins a new phrase. The first goes as soon
   * as it can, and a later one only if it is so long that those before it might run out.
   */
  flushPhrase(): void {
    const { newPhrase, unfinished } = this.#language;
    if (!this.waiting || !newPhrase?.test(this.#pending)) return;
    const phrase = this.#pending.slice(0, lastGap(this.#pending)).trimEnd();
    if (!this.#coversNext(phrase) || phrase.length < WRITING_LEAD * this.#emittedLength) return;
    if (![newPhrase, unfinished].some((open) => open.test(phrase.toLowerCase()))) this.#cut(phrase.length);
  }

  /** Gives up waiting for a sentence end, and lets out the words that are whole, or the only one. */
  flushWords(): void {
    this.#pending = this.#pending.trimStart();
    if (this.waiting) this.#cut(lastGap(this.#pending) || this.#pending.length);
  }

  end(): void {
    if (this.waiting) this.#cut(this.#pending.length);
  }

  #enterBlock(block: RegExpExecArray): void {
    this.#cut(block.index);
    this.#pending = this.#pending.slice(block[0].length);
    this.#blockEnd = BLOCK_ENDS[block[0]];
  }

  #leaveBlock(): boolean {
    if (!this.#blockEnd) return true;
    const at = this.#pending.indexOf(this.#blockEnd);
    this.#pending = this.#pending.slice(at < 0 ? -this.#blockEnd.length : at + this.#blockEnd.length);
    if (at >= 0) this.#blockEnd = undefined;
    return at >= 0;
  }

  #cut(at: number): void {
    const sentence = speakable(this.#language.nameKeys(this.#pending.slice(0, at)));
    this.#pending = this.#pending.slice(at);
    if (!sentence) return;
    this.#hurried = false;
    this.#emittedLength += sentence.length;
    this.#emit(sentence);
  }

  #findEnd(text: string): number {
    const head = text.slice(0, MAX_CHARACTERS);
    CANDIDATE.lastIndex = 0;
    for (let mark = CANDIDATE.exec(head); mark; mark = CANDIDATE.exec(head)) {
      const end = mark.index + mark[0].length;
      if (this.#endsPiece(text.slice(0, mark.index), mark[0], text.slice(end, end + 8))) return end;
    }
    return text.length > MAX_CHARACTERS ? lastGap(head) || head.replace(/[\ud800-\udbff]$/, '').length : 0;
  }

  #endsPiece(before: string, mark: string, after: string): boolean {
    if (mark === '\n') return true;
    const word = before.slice(before.lastIndexOf(' ') + 1).replace(/^[("'*_]+/, '');
    if (CLAUSE_MARK.test(mark)) {
      if (!this.#hurried || !this.#coversNext(before)) return false;
    } else if (mark[0] === '.' && this.#keepsFullStop(before, word, after)) return false;
    if (after === '') return this.#hurried && !/[\d@/.]|^(?:www|https?)$/.test(word);
    return !NEEDS_SPACE.test(mark) || /^[\s\p{sc=Hangul}\p{sc=Han}]/u.test(after);
  }

  #coversNext(piece: string): boolean {
    return (piece.length * 1000) / this.#language.lettersPerSecond >= MIN_CLAUSE_MS;
  }

  #keepsFullStop(before: string, word: string, after: string): boolean {
    const lower = word.toLowerCase();
    if (this.#language.abbreviations.has(lower)) return true;
    if (/^\s*\d{1,2}$/.test(before)) return true;
    // "9 a.m. today" and "No. 5" go on; "at 9 a.m. See you" does not.
    if (/^[ap]\.m$/.test(lower)) return !/^\s+\p{Lu}/u.test(after);
    if (lower === 'no' && before.trim() !== word) return !/^\s+[^\s\d]/.test(after);
    return /^(?:\p{LC}\.)*\p{LC}$/u.test(word);
  }
}

/** Where text can be cut without splitting a word. */
function lastGap(text: string): number {
  return /^.*[\s\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}]/su.exec(text)?.[0].length ?? 0;
}

/** The speakable sentences of a whole text. */
export function sentencesOf(text: string, language: Language): string[] {
  const sentences: string[] = [];
  const chunker = new Chunker(language, (sentence) => sentences.push(sentence), false);
  chunker.write(text);
  chunker.end();
  return sentences;
}
