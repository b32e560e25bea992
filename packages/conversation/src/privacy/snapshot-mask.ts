import type { SessionSnapshot } from '@trunkline/core';
import { inJson, mapSnapshot, type TextKind } from '../hooks/redaction.ts';
import { LABELS } from './dictation.ts';
import { digitRuns, replaceSpans } from './digit-runs.ts';
import type { NumberMask } from './number-mask.ts';
import { mayHoldDigits } from './number-words.ts';

/** Each masked text of a snapshot with the text that it stands for, in the order of `mapSnapshot`. */
export type Originals = [masked: string, original: string][];

interface Entry {
  readonly kind: TextKind;
  /** The text that is restored after a move. */
  readonly original: string;
  readonly hasDigits: boolean;
  masked: string;
  version: number;
  /** The number of the latest snapshot that had this text. */
  usedIn: number;
}

/** A tool call's fingerprint is a plain hash of its arguments, from which a card number could be found by trying. */
const FINGERPRINT = /(?<="fingerprint":")[^"]+/g;

/** Texts that are no longer in the snapshots leave the cache after at most this many. */
const PRUNE_EVERY = 16;

/** Masks a call's snapshots. The masked texts are cached, since each snapshot repeats most of the last one. */
export class SnapshotMask {
  readonly #numbers: NumberMask;
  readonly #redact: (text: string, kind: TextKind) => string;
  readonly #entries = new Map<string, Entry>();
  #snapshots = 0;

  /** What `redact` takes out is gone for good. What `numbers` masks can be restored. */
  constructor(numbers: NumberMask, redact: (text: string, kind: TextKind) => string) {
    this.#numbers = numbers;
    this.#redact = redact;
  }

  /** To be called when `redact` has changed. */
  forget(): void {
    this.#entries.clear();
  }

  /** `guarded` says that the call has secrets or a `redact` hook, and `cards` that it masks card numbers. */
  mask(snapshot: SessionSnapshot, guarded: boolean, cards: boolean): { masked: SessionSnapshot; originals: Originals } {
    const { version } = this.#numbers;
    const serial = ++this.#snapshots;
    const originals: Originals = [];
    const masked = mapSnapshot(snapshot, (text, kind) => {
      const entry = this.#entryFor(text, kind);
      entry.usedIn = serial;
      let stored = entry.masked;
      if (kind === 'interim' && entry.hasDigits && (guarded || cards)) stored = this.maskInterim(entry.original);
      if (kind === 'memory' && (guarded || this.#numbers.hiding)) stored = stored.replace(FINGERPRINT, '');
      if (stored !== entry.original) originals.push([stored, entry.original]);
      return stored;
    });
    if (serial % PRUNE_EVERY === 0)
      for (const [text, { usedIn }] of this.#entries) if (usedIn < serial) this.#entries.delete(text);
    // A card that came to light in a late text may have parts in the earlier ones.
    return version === this.#numbers.version ? { masked, originals } : this.mask(snapshot, guarded, cards);
  }

  #entryFor(text: string, kind: TextKind): Entry {
    const numbers = this.#numbers;
    let entry = this.#entries.get(text);
    if (entry?.kind !== kind) {
      const original = this.#redact(text, kind);
      entry = { kind, original, hasDigits: mayHoldDigits(original), masked: original, version: -1, usedIn: 0 };
      this.#entries.set(text, entry);
    }
    if (!entry.hasDigits || entry.version === numbers.version || kind === 'interim') return entry;
    entry.version = numbers.version;
    entry.masked =
      kind === 'caller' || kind === 'agent'
        ? numbers.maskWidely(entry.original, kind)
        : inJson(entry.original, (piece) => numbers.maskWidely(piece, 'data'));
    return entry;
  }

  /** The words of a turn that is not over have not been judged yet. */
  maskInterim(words: string): string {
    const shortest = this.#numbers.hiding || this.#numbers.expectsCard ? 1 : 2;
    const runs = digitRuns(words).filter(({ digits }) => digits.length >= shortest);
    return replaceSpans(
      words,
      runs.map((run) => ({ ...run, label: LABELS.undecided })),
    );
  }
}

export function restoreSnapshot(
  { sealed: _sealed, ...snapshot }: SessionSnapshot,
  originals: Originals,
): SessionSnapshot {
  if (originals.length === 0) return snapshot;
  const left = [...originals];
  return mapSnapshot(snapshot, (text) => {
    const at = left.findIndex(([masked]) => masked === text);
    return at < 0 ? text : (left.splice(at, 1)[0]?.[1] ?? text);
  });
}
