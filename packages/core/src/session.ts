import type { AudioFormat, PackedFormat } from '@trunkline/audio';
import type { Ending, JsonObject } from './call.ts';
import type { CallEventBody } from './events.ts';
import type { Message, SpeechOptions, SttListener, SttProvider, SttStream, TtsProvider, Voice } from './providers.ts';
import type { Supervision } from './supervision.ts';

export interface Clock {
  /** Monotonic milliseconds. */
  now(): number;
  /** Returns a function that cancels the timer. */
  after(ms: number, action: () => void): () => void;
}

export interface CaptionUpdate {
  readonly speaker: 'caller' | 'agent';
  readonly text: string;
  /** Until a caption is final, the same speaker's next caption replaces it. */
  readonly final: boolean;
  /** The text is keys that the caller pressed, and not speech. */
  readonly keyed?: boolean;
}

/** The phone line, as a gateway presents it. */
export interface Line {
  readonly input: AudioFormat;
  readonly output: AudioFormat;
  /** How far ahead of real time audio may be sent. */
  readonly leadMs: number;
  readonly canTransfer: boolean;
  /** The gateway's own cap on a call's length. The lower of this and the agent's `limits.callMs` holds. */
  readonly maxCallMs?: number;
  /** The far end has put the call on hold, so silence on the line does not count towards any limit. */
  readonly held?: boolean;
  play(audio: Uint8Array): void;
  /** Drops the audio that the gateway holds. Pending marks may still come back, as if played. */
  clear(): void;
  /** Asks for `Session.marked` once the audio sent so far has played. */
  mark(name: string): void;
  /** Present where the gateway has a message for digits; elsewhere they are played as tones. */
  sendDigits?(digits: string): void;
  /** Present where the caller has a screen. */
  caption?(caption: CaptionUpdate): void;
  /** Present where the caller has a screen. Gets each pressed key, masked if it is part of a secret. */
  echoKey?(shown: string): void;
}

export interface AudioSink {
  /** Copies `audio`, which may end in the middle of a sample. */
  write(audio: Uint8Array): void;
  /** Nothing is delivered after this. */
  close(): void;
}

export interface Conversion extends AudioSink {
  /** Delivers all that was written, the filter's tail included, then calls `done` and closes. */
  finish(done: () => void): void;
}

export const VAD_WINDOW_MS = 32;

/**
 * CPU-heavy work, done off the event loop. Results come in order, within a tick or two. A stream that fails calls
 * `onError` once, never from within one of its own methods, and delivers nothing more; `finish` still calls `done`.
 */
export interface AudioWork {
  /**
   * Reports the probability of speech and the RMS level (0 to 1) of every `VAD_WINDOW_MS` of audio. Lost audio is
   * reported as silence, so counting the windows gives each one's position in the stream.
   */
  detectVoice(
    format: AudioFormat,
    onWindow: (probability: number, level: number) => void,
    onError?: (error: Error) => void,
  ): AudioSink;
  /**
   * With equal formats, audio passes through at once, cut to whole samples. A `live` stream does not wait for a tick.
   */
  convert(
    from: PackedFormat,
    to: PackedFormat,
    onAudio: (audio: Uint8Array) => void,
    live?: boolean,
    onError?: (error: Error) => void,
  ): Conversion;
  /**
   * Opens the chain of audio processors for one caller. Returns undefined if no processor is registered.
   * `onAudio` gets the processed audio in the same format, and may be called from within `write`.
   */
  processInput?(
    format: AudioFormat,
    onAudio: (audio: Uint8Array) => void,
    onError: (error: Error) => void,
  ): AudioSink | undefined;
}

/** What the agent had still to say or do when a snapshot was taken. */
export interface PendingOutput {
  /** Sentences that were written and not yet heard to their end. */
  readonly lines: readonly { readonly text: string; readonly interruptible: boolean }[];
  /** The caller's last turn has no complete answer yet. */
  readonly answer: boolean;
  /** The call ends once the lines have played. */
  readonly ending?: Ending;
  /** The start of the reply that the lines complete. */
  readonly heard?: string;
  /** The caller's words in a turn that is not over. */
  readonly words?: string;
  /** How long the caller had been silent after those words, if they had stopped. */
  readonly silentMs?: number;
  /** The call has not begun: its start hook and greeting are still to come. */
  readonly start?: boolean;
}

/** All that a conversation needs to go on in another process. Plain JSON. */
export interface SessionSnapshot {
  readonly agent: string;
  readonly history: readonly Message[];
  readonly state: JsonObject;
  /** How long the conversation has lasted, for its length limit. */
  readonly elapsedMs?: number;
  readonly failedTransfers?: number;
  readonly owed?: PendingOutput;
  /** The responder's own state, such as which tools were running. */
  readonly memory?: JsonObject;
  /** Encrypted: the call's secret digits, and the numbers that are masked in the rest of the snapshot. */
  readonly sealed?: string;
  /**
   * Encrypted: the voice, phrases and failure transfer of an agent that a function chose. They are used if the function
   * fails after a move.
   */
  readonly fallback?: string;
}

/** Asks a person, on a call of their own, to take this one. */
export interface Consultation {
  readonly to: string;
  readonly briefing: string;
  /** Encrypted: what the person hears, where `briefing` had to be redacted further to be stored. */
  readonly sealedBriefing?: string;
  /** Whose voice and language the person hears. */
  readonly agent: string;
}

export type ConsultationResult =
  /** Ending the call with `ending` connects the caller and the person. */
  | { readonly outcome: 'accepted'; readonly ending: Ending }
  | { readonly outcome: 'busy' | 'no_answer' | 'declined' | 'failed' | 'cancelled' };

/** Provider connections that were opened for a call before it moved here. Each can be taken once. */
export interface PreparedConnections {
  takeStt(provider: SttProvider, options: SpeechOptions, listener: SttListener): SttStream | undefined;
  takeVoice(provider: TtsProvider, options: SpeechOptions): Voice | undefined;
}

/** The services that a worker, or a test, gives to a session. */
export interface SessionHost {
  readonly clock: Clock;
  readonly line: Line;
  readonly audio: AudioWork;
  /** Present while the call is recorded. The tap is written the caller's processed audio, and closed with the session. */
  readonly inputTap?: AudioSink;
  report(event: CallEventBody): void;
  /**
   * Resolves once the snapshot would outlive this process; false if the call has another owner. Nothing waits for a
   * `routine` checkpoint, so it is stored without an acknowledgement and its result says nothing.
   */
  checkpoint(snapshot: SessionSnapshot, routine?: boolean): Promise<boolean>;
  /** Absent where there is nobody to call, as in a scenario test. The person then counts as having accepted. */
  consult?(request: Consultation, signal: AbortSignal): Promise<ConsultationResult>;
  /**
   * Present where the gateway reports how a transfer went. If it succeeds, the session is stopped. If not, it is
   * suspended, and a new one goes on from what `comeBack` makes of its snapshot.
   */
  transfer?(to: string, comeBack: (snapshot: SessionSnapshot) => SessionSnapshot): void;
  readonly prepared?: PreparedConnections | undefined;
  /**
   * Called after a fault has been reported, and before the caller is told of it. True means that the call goes back to
   * the code that served it before a restart: the session is about to be suspended, and must leave its reply as it is.
   */
  handBack?(): boolean;
  /** Asks for the next tick on time, because `Session.activity` has become `urgent` since the last. */
  wake?(): void;
  /** Ends the call. The session has finished speaking and has freed all that it held. */
  hangUp(ending: Ending): void;
}

/** How much waits in each of a call's queues. */
export interface QueueDepths {
  sentences: number;
  playbackMs: number;
}

/** A call on its way to another process. */
export interface Suspended {
  readonly snapshot: SessionSnapshot;
  /** The caller's audio that no final transcript covers yet, for the next session to `hear` first. */
  readonly unheard: Uint8Array;
}

/** A stretch of a call, by the session's clock, that its recording must not hold. */
export interface MutedSpan {
  /** The agent's words may come back as echo, so they silence the caller's channel too. */
  readonly speaker: 'caller' | 'agent';
  readonly from: number;
  to: number;
  /** An undecided span may yet prove harmless, so its audio is held in memory, neither written nor silenced. */
  readonly decided: boolean;
}

/**
 * How promptly a session needs its audio and its ticks. In `speech` the caller is talking and the agent is not. In `idle`
 * the caller is silent and nothing is about to be decided.
 */
export type Activity = 'urgent' | 'speech' | 'idle';

/** One call's conversation. A session runs from its construction until `stop`, `suspend` or `hangUp`. */
export interface Session {
  /** Nobody speaks and nothing is pending, so a move would go unnoticed. */
  readonly quiet: boolean;
  /** A busy worker reads this after each tick, to decide when the next is due. Default: `urgent`. */
  readonly activity?: Activity;
  /** This method also works after `stop` and `suspend`. Spans that are still undecided then must be silenced. */
  mutedSpans?(): readonly MutedSpan[];
  /**
   * Takes a frame of the caller's audio, which is valid only until this method returns. `replayed` marks
   * `Suspended.unheard`, which must not go through the audio processors twice.
   */
  hear(audio: Uint8Array, replayed?: boolean): void;
  /** Some seconds of the caller's audio were lost. If the agent has nothing to say, it asks the caller to repeat. */
  missedAudio(): void;
  /** The last worker crashed, so the gateway may still hold audio that it sent. */
  inheritAudio?(): void;
  /** The caller pressed a key (DTMF). */
  pressed(digit: string): void;
  /** The audio before this `Line.mark` has played. */
  marked(name: string): void;
  /** Called every 20 ms. On a busy worker, the next tick may come up to `slackMs` later than that. */
  tick(now: number, slackMs?: number): void;
  /** What operators use. This is undefined until the agent is known, and once the session is over. */
  supervision(): Supervision | undefined;
  /** Says the closing phrase that fits the reason, then hangs up. */
  close(ending: Ending): void;
  /** Called when the line is gone. Reports the remaining events, runs the end hook and frees everything. */
  stop(ending: Ending): void;
  /** Frees everything, leaving the call to go on elsewhere. */
  suspend(): Suspended;
  /** Adds this call's queues to `total`. */
  addQueueDepths(total: QueueDepths): void;
}
