import { CARD_DIGITS, cardNumberIn } from './card-number.ts';
import {
  type DictatedPart,
  type DictationVerdict,
  type HiddenNumber,
  judgeDictation,
  LABELS,
  type MaskingRules,
} from './dictation.ts';
import { type DigitRun, digitRuns, isTelephoneNumber, replaceSpans } from './digit-runs.ts';
import { type NumberTopic, topicOf } from './topic.ts';

/** Whose text it is. `data` is anything that was not spoken. */
export type TextSource = 'caller' | 'agent' | 'data';

/** The state from which a `NumberMask` resumes after a move. The state is plain JSON. */
export interface NumberMemory {
  readonly known: readonly HiddenNumber[];
  readonly parts: readonly DictatedPart[];
  readonly topic?: NumberTopic | undefined;
}

/** A dictation is over after this many of the caller's turns without digits, or this long without any. */
const DICTATION_TIMEOUT = {
  complete: { turns: 1, ms: 15_000 },
  card: { turns: 4, ms: 90_000 },
  other: { turns: 3, ms: 30_000 },
};
/** Keys that follow each other within this time are one run. */
const NEXT_KEY_MS = 5000;
const MAX_PARTS = 48;
const MAX_PART_GROUPS = 64;
const MAX_KNOWN = 64;
/** A turn with at most this many letters beside its digits is bare, as "and then 4242" is. */
const BARE_LETTERS = 12;
/**
 * How many digits must match a known number. A run shorter than `likely` matches by chance, and one as long as
 * `certain` hardly ever does.
 */
const FRAGMENT = { likely: 4, certain: 8 };
const NO_VERDICT: DictationVerdict = { hidden: [], undecided: undefined, complete: false };

/** Counts the digits that lie in a run of four which also occurs in `number`. */
function sharedDigits(digits: string, number: string): number {
  let shared = 0;
  for (let at = 0, coveredTo = 0; at + FRAGMENT.likely <= digits.length; at++) {
    if (!number.includes(digits.slice(at, at + FRAGMENT.likely))) continue;
    shared += at + FRAGMENT.likely - Math.max(at, coveredTo);
    coveredTo = at + FRAGMENT.likely;
  }
  return shared;
}

/**
 * Whether the run is part of a hidden number. With `near`, the text is from the same exchange as the number, so even a
 * digit or two may belong to the number.
 */
function isPartOf({ digits, groups, labelled }: DigitRun, hidden: HiddenNumber, near: TextSource | undefined): boolean {
  const number = hidden.parts.join('');
  const shared = sharedDigits(digits, number);
  if (shared >= FRAGMENT.certain) return true;
  if (labelled) return false;
  if (shared === digits.length) return true;
  if (groups.some((group) => group.digits.length >= FRAGMENT.likely && number.includes(group.digits))) return true;
  if (!near) return false;
  if (near === 'data') return digits.length > 1 && hidden.parts.includes(digits);
  if (shared > 0 || hidden.parts.includes(digits)) return true;
  // A key that a menu route takes becomes a turn of its own.
  const keyAsTurn = near === 'caller' && hidden.keyed === true && !groups[0]?.spelled;
  return (digits.length > 1 || keyAsTurn) && number.includes(digits);
}

/** A single digit with these words beside it, as in "one moment", is no part of a number. */
function isAside(words: string): boolean {
  return words.replace(/\P{L}|and|then|u[mh]|이?요|입니다/giu, '') !== '';
}

/** Follows the digits that a caller says or keys, and masks in any text the numbers that are, or may be, sensitive. */
export class NumberMask {
  /** Changes whenever a text that was masked before might now be masked differently. */
  version = 0;
  readonly #rules: () => MaskingRules;
  #known: HiddenNumber[];
  #parts: DictatedPart[];
  #topic: NumberTopic | undefined;
  #verdict = NO_VERDICT;
  #turnsWithoutDigits = 0;
  #activeAt: number;
  #keyedAt = Number.NEGATIVE_INFINITY;

  constructor(rules: () => MaskingRules, now: number, memory?: NumberMemory) {
    this.#rules = rules;
    this.#known = [...(memory?.known ?? [])];
    this.#parts = [...(memory?.parts ?? [])];
    this.#topic = memory?.topic;
    this.#activeAt = now;
    this.rejudge();
  }

  /** True while some digits are masked only until it is known what they are. */
  get undecided(): boolean {
    return this.#verdict.undecided !== undefined;
  }

  /** True if any digits are masked, provisionally or for good. */
  get hiding(): boolean {
    return this.undecided || this.#known.length > 0 || this.#verdict.hidden.length > 0;
  }

  /** True if the caller's next digits are likely to be a card number. */
  get expectsCard(): boolean {
    return this.#rules().cards && this.#topic === 'card';
  }

  memory(): NumberMemory | undefined {
    if (this.#known.length === 0 && this.#parts.length === 0 && !this.#topic) return undefined;
    return { known: this.#known, parts: this.#parts, topic: this.#topic };
  }

  /** Whether the dictation under way has ended, so that `conclude` is due. */
  isOver(now: number): boolean {
    const parts = this.#parts;
    if (parts.length === 0) return false;
    const kind = this.#verdict.complete ? 'complete' : parts.at(-1)?.topic === 'card' ? 'card' : 'other';
    const { turns, ms } = DICTATION_TIMEOUT[kind];
    return this.#turnsWithoutDigits >= turns || now - this.#activeAt > ms || parts.length >= MAX_PARTS;
  }

  callerSaid(text: string, now: number): void {
    this.#setTopic(topicOf(text));
    const runs = digitRuns(text);
    const rest = replaceSpans(
      text,
      runs.map((run) => ({ ...run, label: '' })),
    );
    const bare = runs.length > 0 && rest.replace(/\P{L}/gu, '').length <= BARE_LETTERS;
    const dictated = runs.filter(({ digits, labelled }) => !labelled && (digits.length > 1 || !isAside(rest)));
    for (const run of dictated) {
      const groups = run.groups.slice(0, MAX_PART_GROUPS).map(({ digits }) => digits);
      const topic = this.#topic ?? (!this.undecided && isTelephoneNumber(run) ? 'other' : undefined);
      this.#parts.push({ groups, topic, bare });
    }
    if (dictated.length > 0) this.#added(now);
    else if (now - this.#keyedAt > NEXT_KEY_MS) this.#turnsWithoutDigits++;
    if (this.#topic === 'other' || this.#turnsWithoutDigits >= DICTATION_TIMEOUT.card.turns) this.#topic = undefined;
  }

  agentSaid(text: string, now: number): void {
    const topic = topicOf(text);
    // The agent may name another number without asking for it, as in "The price is $40. Go ahead."
    const asksForOther = () => this.#topic !== 'card' && topicOf(text.split(/[.!?]\s+(?=\S)/).at(-1) ?? '') === 'other';
    this.#setTopic(topic === 'other' && !asksForOther() ? 'unclear' : topic);
    if (this.undecided && digitRuns(text).some(({ digits }) => digits.length > 1)) this.#activeAt = now;
  }

  /** Returns whether the key continues the keys before it. */
  pressed(key: string, now: number): boolean {
    const last = this.#parts.at(-1);
    const continues = last?.keyed && now - this.#keyedAt <= NEXT_KEY_MS && last.groups.length < MAX_PART_GROUPS;
    const isDigit = /\d/.test(key);
    this.#keyedAt = isDigit ? now : Number.NEGATIVE_INFINITY;
    if (!isDigit) return true;
    if (continues) last.groups.push(key);
    else this.#parts.push({ groups: [key], topic: this.#topic, bare: true, keyed: true });
    if (this.#topic === 'other') this.#topic = undefined;
    this.#added(now);
    return continues === true;
  }

  /** To be called when the rules have changed. */
  rejudge(): void {
    const before = this.#verdict;
    this.#verdict = this.#parts.length > 0 ? judgeDictation(this.#parts, this.#rules()) : NO_VERDICT;
    if (this.hiding || before.undecided) this.version++;
  }

  /** Ends the dictation. What was found to be sensitive stays hidden, and the rest is no longer masked. */
  conclude(): void {
    const { hidden, complete } = this.#verdict;
    for (const number of hidden) this.#learn(number);
    if (complete && this.#topic === 'card' && this.#turnsWithoutDigits > 0) this.#topic = undefined;
    this.#parts = [];
    this.rejudge();
  }

  /** Masks a text that is written now. Without `undecided`, it is masked as it would be if no more digits came. */
  mask(text: string, source: TextSource, undecided: boolean): string {
    return this.#replace(text, source, undecided, undefined);
  }

  /**
   * Masks a text from any time in the call. This errs towards masking too much, so use it only where the original can
   * be restored.
   */
  maskWidely(text: string, source: TextSource): string {
    return this.#replace(text, source, true, source);
  }

  #replace(text: string, source: TextSource, undecided: boolean, nearKnown: TextSource | undefined): string {
    const { hiding } = this;
    if (!hiding && text.length < CARD_DIGITS.min) return text;
    const verdict = this.#verdict;
    const spans = digitRuns(text).flatMap((run) => {
      const label =
        this.#cardLabel(run) ??
        verdict.hidden.find((number) => isPartOf(run, number, source))?.label ??
        this.#known.find((number) => isPartOf(run, number, nearKnown))?.label ??
        (undecided && verdict.undecided && isPartOf(run, verdict.undecided, source) ? LABELS.undecided : undefined);
      return label ? { ...run, label } : [];
    });
    return replaceSpans(text, spans);
  }

  /** A whole card number is masked wherever it comes from, and from then on its parts are too. */
  #cardLabel({ digits, groups, labelled }: DigitRun): string | undefined {
    if (labelled || digits.length < CARD_DIGITS.min || !this.#rules().cards) return undefined;
    const card = cardNumberIn(groups.map((group) => group.digits));
    if (card) this.#learn({ label: LABELS.card, parts: [card] });
    return card && LABELS.card;
  }

  #learn(number: HiddenNumber): void {
    const key = number.parts.join(' ');
    if (this.#known.some(({ parts }) => parts.join(' ') === key)) return;
    // The oldest numbers are kept, since a tool that lists many cards must not push out the caller's own card.
    if (this.#known.length >= MAX_KNOWN && number.parts.length === 1) return;
    this.#known = [...this.#known, number];
    this.version++;
  }

  #setTopic(topic: NumberTopic | 'unclear' | undefined): void {
    if (!topic) return;
    this.#topic = topic === 'unclear' ? undefined : topic;
    if (topic === 'card' && !this.#verdict.complete) this.#turnsWithoutDigits = 0;
  }

  #added(now: number): void {
    this.#turnsWithoutDigits = 0;
    this.#activeAt = now;
    this.rejudge();
  }
}
