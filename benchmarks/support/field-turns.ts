import { type SimulatedProvidersOptions, STANDARD, timingOf } from '@trunkline/simulator';

const SYLLABLES = [...'bdfghjklmnprstvz'].flatMap((consonant) => [...'aeiou'].map((vowel) => consonant + vowel));
/** Names of three syllables are enough for 5,000 calls of this many turns. */
export const MAX_TURNS_A_CALL = 100;
/** The reply's first sentence has six tokens. */
const FIRST_SENTENCE_MS = 5 * STANDARD.tokenMs;

export interface FieldTurn {
  /** What the providers need for it in sequence: the final transcript, the first sentence, and its first audio. */
  readonly providersMs: number;
  /** When its final transcript was sent, on the clock of `performance.now()`. */
  transcribedAt?: number;
  /** When the first audio of its answer was sent. */
  answeredAt?: number;
}

interface Turn extends FieldTurn {
  readonly guest: string;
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
  readonly #turns = new Map<string, Turn>();

  constructor(seed: number) {
    this.#seed = seed;
  }

  get all(): FieldTurn[] {
    return [...this.#turns.values()];
  }

  /** `connection` counts the STT connections, and `index` the utterances on one. */
  turn(connection: number, index: number): Turn {
    const serial = connection * MAX_TURNS_A_CALL + index;
    const name = [0, 1, 2].map((place) => SYLLABLES[Math.floor(serial / 80 ** place) % 80]).join('');
    const guest = name.charAt(0).toUpperCase() + name.slice(1);
    const known = this.#turns.get(guest);
    if (known) return known;
    const timing = timingOf(guest, { timing: 'field', seed: this.#seed });
    const [firstTokenMs, firstAudioMs] = [timing.firstTokenMs(), timing.firstAudioMs()];
    const providersMs = STANDARD.finalTranscriptMs + firstTokenMs + FIRST_SENTENCE_MS + firstAudioMs;
    const turn = { guest, firstTokenMs, firstAudioMs, providersMs };
    this.#turns.set(guest, turn);
    return turn;
  }

  /** For the simulated providers. A guess on half a sentence, a repeat and a later sentence draw delays of their own. */
  get options(): SimulatedProvidersOptions {
    const others = timingOf('others', { timing: 'field', seed: this.#seed });
    const turnIn = (text: string) => this.#turns.get(/[A-Z][a-z]{5}/.exec(text)?.[0] ?? '');
    let nextMs: number | undefined;
    return {
      timing: 'field',
      seed: this.#seed,
      delays: {
        firstTokenMs: () => nextMs ?? others.firstTokenMs(),
        firstAudioMs: () => nextMs ?? others.firstAudioMs(),
      },
      transcript: ({ connection, index }) =>
        `${this.turn(connection, index).guest} would like a table for four people.`,
      onUtterance: ({ connection, index }) => {
        this.turn(connection, index).transcribedAt = performance.now();
      },
      reply: ({ messages }) => {
        const question = String(messages.at(-1)?.content);
        const turn = turnIn(question);
        const whole = turn && !turn.asked && question.includes('people');
        nextMs = whole ? turn.firstTokenMs : undefined;
        if (whole) turn.asked = true;
        const guest = turn?.guest ?? 'anyone';
        return `I have a table for ${guest}. ${guest} is booked at seven. Will that suit ${guest} today?`;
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
