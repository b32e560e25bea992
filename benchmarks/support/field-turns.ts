import {
  type SimulatedProvidersOptions,
  STANDARD,
  STANDARD_REPLY_MS,
  STANDARD_SPEECH_MS,
  timingOf,
} from '@trunkline/simulator';

const SYLLABLES = [...'bdfghjklmnprstvz'].flatMap((consonant) => [...'aeiou'].map((vowel) => consonant + vowel));
/** Names of three syllables are enough for 5,000 calls of this many turns, and are then used again. */
export const MAX_TURNS_A_CALL = 100;
/** The reply's first sentence has six tokens. */
const FIRST_SENTENCE_MS = 5 * STANDARD.tokenMs;

/** The commonest ways in which GPT-4o opens a reply in τ-bench's published airline dialogues. */
const OPENERS = ["You're welcome!", 'Unfortunately,', 'No problem!', "I'm sorry,", 'Sure,', 'Yes,'];

/** Which utterance the STT has heard: `connection` counts its connections, and `index` the utterances on one. */
export interface Speech {
  readonly connection: number;
  readonly index: number;
}

/** What the caller says in a turn. A turn that is for the LLM must name the guest. */
export type Words = (guest: string, speech: Speech) => string;

const askForTable: Words = (guest) => `${guest} would like a table for four people.`;

export interface FieldTurn {
  /** The reply begins with this, before its usual three sentences. */
  readonly opener: string | undefined;
  /** How long the reply takes to say. */
  readonly replyMs: number;
  /** How many LLM requests held its caller's words. */
  requests: number;
  /** What the providers need for it in sequence: the final transcript, the first sentence, and its first audio. */
  readonly providersMs: number;
  /** When its final transcript was sent, on the clock of `performance.now()`. */
  transcribedAt?: number;
  /** When the first audio of its answer was sent. */
  answeredAt?: number;
}

interface Turn extends FieldTurn {
  readonly serial: number;
  readonly guest: string;
  readonly question: string;
  readonly firstTokenMs: number;
  readonly firstAudioMs: number;
  asked?: boolean;
}

/**
 * Field timing in which the delays belong to a turn, not to the nth request. So a turn meets the same delays in every
 * contender, however many guesses it makes, and what the contender added to that turn is known exactly.
 * Each turn has a guest's name of its own, by which its requests are recognised.
 */
export class FieldTurns {
  readonly #seed: number;
  readonly #plainTurns: number;
  readonly #words: Words;
  /** The last turn that each caller's number put to the LLM. */
  readonly #latest = new Map<string, Turn>();
  readonly #turns = new Map<string, Turn>();

  /** After a call's first `plainTurns`, its replies begin with an opener. */
  constructor(seed: number, { plainTurns = MAX_TURNS_A_CALL, words = askForTable } = {}) {
    this.#words = words;
    this.#seed = seed;
    this.#plainTurns = plainTurns;
  }

  get all(): FieldTurn[] {
    return [...this.#turns.values()];
  }

  /** What the providers needed for a caller's turn, if it went to the LLM with the caller's number in its instructions. */
  providersMs(from: string, askedMs: number): number | undefined {
    const turn = this.#latest.get(from);
    return turn && (turn.transcribedAt ?? 0) > askedMs - STANDARD_SPEECH_MS ? turn.providersMs : undefined;
  }

  turn(connection: number, index: number): Turn {
    const serial = connection * MAX_TURNS_A_CALL + index;
    const name = [0, 1, 2].map((place) => SYLLABLES[Math.floor(serial / 80 ** place) % 80]).join('');
    const guest = name.charAt(0).toUpperCase() + name.slice(1);
    const known = this.#turns.get(guest);
    if (known?.serial === serial) return known;
    const timing = timingOf(guest, { timing: 'field', seed: this.#seed });
    const [firstTokenMs, firstAudioMs] = [timing.firstTokenMs(), timing.firstAudioMs()];
    const providersMs = STANDARD.finalTranscriptMs + firstTokenMs + FIRST_SENTENCE_MS + firstAudioMs;
    const opener = index < this.#plainTurns ? undefined : OPENERS[(connection + index) % OPENERS.length];
    const replyMs = STANDARD_REPLY_MS + (opener?.length ?? 0) * STANDARD.speechMsPerCharacter;
    const question = this.#words(guest, { connection, index });
    const turn = { serial, guest, question, firstTokenMs, firstAudioMs, providersMs, opener, replyMs, requests: 0 };
    this.#turns.set(guest, turn);
    return turn;
  }

  /** For the simulated providers. A guess on half a sentence, a repeat and a later sentence draw delays of their own. */
  get options(): SimulatedProvidersOptions {
    const others = timingOf('others', { timing: 'field', seed: this.#seed });
    const turnIn = (text: string) =>
      text
        .match(/[A-Z][a-z]{5}\b/g)
        ?.map((word) => this.#turns.get(word))
        .findLast(Boolean);
    let nextMs: number | undefined;
    return {
      timing: 'field',
      seed: this.#seed,
      delays: {
        firstTokenMs: () => nextMs ?? others.firstTokenMs(),
        firstAudioMs: () => nextMs ?? others.firstAudioMs(),
      },
      transcript: ({ connection, index }) => this.turn(connection, index).question,
      onUtterance: ({ connection, index }) => {
        this.turn(connection, index).transcribedAt = performance.now();
      },
      reply: ({ messages }) => {
        const question = String(messages.at(-1)?.content);
        const turn = turnIn(question);
        const whole = turn && !turn.asked && question.includes(turn.question.slice(0, -1));
        nextMs = whole ? turn.firstTokenMs : undefined;
        if (whole) turn.asked = true;
        const from = whole && /\+\d+/.exec(String(messages[0]?.content))?.[0];
        if (from) this.#latest.set(from, turn);
        if (turn) turn.requests++;
        const guest = turn?.guest ?? 'anyone';
        const reply = `I have a table for ${guest}. ${guest} is booked at seven. Will that suit ${guest} today?`;
        return turn?.opener ? `${turn.opener} ${reply}` : reply;
      },
      onSpeak: (text) => {
        const turn = turnIn(text);
        const first = turn?.asked && turn.answeredAt === undefined;
        nextMs = first ? turn.firstAudioMs : undefined;
        if (first) turn.answeredAt = performance.now() + turn.firstAudioMs;
      },
    };
  }
}
