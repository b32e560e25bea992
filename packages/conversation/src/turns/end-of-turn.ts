import type { Agent } from '../contracts/agent.ts';
import { languageOf } from '../languages/index.ts';
import type { CallContext } from '../session/context.ts';
import { byPitch, byTurnModel, CONFIDENCE, type Judgement, judgeWords, withSound } from './confidence.ts';
import type { Expectation, Question } from './expectation.ts';
import { endingPitchRank } from './intonation.ts';
import { isKnownRequest } from './known-request.ts';

/** The model is surer when it hears a little of the silence too. */
const MODEL_AFTER_MS = 190;

/** Judges whether a turn is complete: by its words and, where they leave doubt, by its sound as well. */
export class EndOfTurn {
  readonly #context: CallContext;
  readonly #asksForSecret: () => boolean;
  #text = '';
  #asked: Expectation | Question | undefined;
  #byWords: Judgement = { confidence: CONFIDENCE.unsure, doubtful: true };
  /** What the sound adds to each kind of words, since the final transcript may come later and be of the other kind. */
  #bySound: { readonly statement: number; readonly other: number } | undefined;
  #asking: AbortController | undefined;
  /** The latest words that were compared with the routes and the knowledge, and whether those know them. */
  #request: { readonly text: string; known: boolean } | undefined;

  constructor(context: CallContext, asksForSecret: () => boolean) {
    this.#asksForSecret = asksForSecret;
    this.#context = context;
  }

  /** How sure it is that the turn is over, on the scale of `CONFIDENCE`. */
  get confidence(): number {
    const words = this.#byWords;
    const sound = this.#bySound;
    // A turn model that is slow or gone must not leave a doubtful turn waiting for longer than an unsure one.
    if (words.doubtful && !sound && this.#context.agent.turnModel) return Math.max(words.confidence, CONFIDENCE.unsure);
    const confidence = withSound(words, sound?.[words.statement ? 'statement' : 'other'] ?? 0);
    const known = words.doubtful && this.#request?.known && this.#request.text === this.#text;
    return known ? Math.max(confidence, CONFIDENCE.unsure) : confidence;
  }

  /** Judges the words if they are new, and asks the turn model once in a pause if they leave doubt. */
  update(text: string, asked: Expectation | Question | undefined, silentMs: number, transcribed: boolean): void {
    const { agent, input } = this.#context;
    // An STT model that is handed each stretch of speech by itself takes every one for a sentence.
    const trustFullStop = input.streamsWords || !agent.turnModel;
    if (text !== this.#text || asked !== this.#asked) {
      this.#text = text;
      this.#asked = asked;
      this.#byWords = judgeWords(text, { language: languageOf(agent.language), asked, trustFullStop });
    }
    // A service's interim words lag behind the speech, so they leave doubt about nearly every turn.
    const doubtful = this.#byWords.doubtful && (transcribed || !input.streamsWords);
    if (doubtful && agent.turnModel && !this.#asking && silentMs >= MODEL_AFTER_MS) this.#askModel(agent, silentMs);
    // Where full stops are distrusted, even a whole request gets the longest wait if the voice does not fall at its end.
    if (
      !trustFullStop &&
      transcribed &&
      this.#asking &&
      this.#request?.text !== text &&
      this.confidence < CONFIDENCE.unsure
    )
      this.#askRoutes(text, this.#asking.signal);
  }

  /** Forgets the turn model's answer, or cancels the request for it, because the pause or the turn is over. */
  reset(): void {
    this.#asking?.abort();
    this.#asking = this.#bySound = this.#request = undefined;
  }

  async #askRoutes(text: string, signal: AbortSignal): Promise<void> {
    const request = { text, known: false };
    this.#request = request;
    // What verifies a caller is shown to no model, and to none of the user's rules.
    if (this.#asksForSecret()) return;
    // A fault in a rule or in the classifier is reported when the turn is routed.
    request.known = await isKnownRequest(this.#context, text, signal).catch(() => false);
  }

  async #askModel({ turnModel }: Agent, silentMs: number): Promise<void> {
    const { input, host } = this.#context;
    const audio = input.turnAudio();
    if (!turnModel || !audio) return;
    this.#asking = new AbortController();
    const { signal } = this.#asking;
    try {
      const probability = await turnModel.finished(audio, host.line.input, signal);
      if (signal.aborted) return;
      const byModel = byTurnModel(probability);
      this.#bySound = input.streamsWords
        ? { statement: byModel, other: byModel }
        : {
            statement: byModel + byPitch(endingPitchRank(audio, host.line.input, silentMs)),
            other: byModel + byPitch(undefined),
          };
    } catch {
      // A model that is busy or gone leaves the doubt as it was, and the timer decides.
    }
  }
}
