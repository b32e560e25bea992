import { type AudioFormat, byteLengthOf, durationMs } from '@trunkline/audio';
import type { Transcript } from '@trunkline/core';
import { type AudioSink, messageOf, PagedBuffer, type SessionHost, VAD_WINDOW_MS } from '@trunkline/core';
import type { Agent } from '../contracts/agent.ts';
import type { Meter } from '../meter.ts';
import { EchoDetector } from './echo.ts';
import { Transcriber } from './transcriber.ts';
import { VoiceActivity } from './voice-activity.ts';

/** Each write to a service is a system call, so frames go in fours, except while a transcript is awaited. */
const PIECE_MS = 80;
/** While nobody speaks. The first sound sends what is held at once. */
const IDLE_PIECE_MS = 320;
/** Kept from before speech, because the VAD notices a word after it has begun. */
const PRE_ROLL_MS = 400;
/** Audio that waits for a transcript. Past this, the oldest is dropped. */
const BACKLOG_MS = 30_000;
/** A sound that has had no transcript for this long held no words. */
const FORGET_MS = 10_000;
/** Replayed audio goes to STT no further ahead of the VAD, so that its signals keep their place in the stream. */
const VAD_LEAD_MS = 200;
/** Without a window for this long, the line has stopped sending, as some do in silence. */
const STALL_MS = 500;
/** Ticks further apart than this show a stall in this process, during which the line's audio waited unread. */
const OWN_STALL_MS = 100;
/** The silence after which STT is asked to finish. Sooner would cut sentences into pieces that it hears worse. */
const FINALIZE_MS = 190;
/** How far a transcript may fall short of the VAD's end of speech and still account for it. */
const SLACK_MS = 250;
const INTERIM_SLACK_MS = 130;
/** The turn model hears this much of a turn. */
const TURN_AUDIO_MS = 8000;

export interface AudioInputListener {
  transcript(transcript: Transcript): void;
  /** The caller's voice started or stopped; with `began`, after more than a gap between words. */
  voiceChanged(began: boolean): void;
  /** The audio behind the interim transcript is being transcribed again. */
  replaying(): void;
  /** No STT provider is left, or the caller's audio cannot be processed. */
  failed(): void;
}

/** Takes the caller's audio to the VAD and to STT, and keeps what no transcript covers yet. */
export class AudioInput {
  readonly voice = new VoiceActivity();
  readonly echo = new EchoDetector();
  /** The service sends words while the caller speaks, so their absence means something. */
  streamsWords = false;
  listener: AudioInputListener | undefined;
  readonly #host: SessionHost;
  readonly #format: AudioFormat;
  readonly #tape = new PagedBuffer();
  readonly #meter: Meter;
  readonly #pieceBytes: number;
  readonly #idlePieceBytes: number;
  #agent: Agent | undefined;
  #vad: AudioSink | undefined;
  #transcriber: Transcriber | undefined;
  #windowAt = 0;
  #tickedAt = 0;
  /** Where the speech that no final transcript covers begins. */
  #unansweredMs: number | undefined;
  #transcribedMs = 0;
  /** How far final transcripts reach. */
  #coveredMs = 0;
  /** How far the last one that ended an utterance reaches. */
  #endOfSpeechMs = 0;
  /** STT has been asked to finish the latest speech. */
  #finalized = true;
  /** The turn so far, kept only for a turn model. */
  #turnAudio: PagedBuffer | undefined;

  constructor(host: SessionHost, meter: Meter) {
    this.#host = host;
    this.#format = host.line.input;
    this.#meter = meter;
    this.#pieceBytes = byteLengthOf(this.#format, PIECE_MS);
    this.#idlePieceBytes = byteLengthOf(this.#format, IDLE_PIECE_MS);
  }

  /** Final transcripts account for all the speech so far. */
  get settled(): boolean {
    return this.#unansweredMs === undefined;
  }

  /** The latest transcript, final or not, reaches the end of the speech so far. */
  get upToDate(): boolean {
    return this.settled || this.#transcribedMs >= this.voice.endMs - INTERIM_SLACK_MS;
  }

  /** Why a transcript is late, if the cause is a fault of STT. */
  get delay(): string | undefined {
    return this.#transcriber?.delay;
  }

  /** Starts to listen, beginning with what was heard so far, or changes to another agent's STT. */
  use(agent: Agent): void {
    const earlier = this.#agent;
    this.#agent = agent;
    this.#turnAudio = agent.turnModel && (this.#turnAudio ?? new PagedBuffer());
    if (!this.#vad) {
      this.#windowAt = this.#host.clock.now();
      this.voice.positionMs = durationMs(this.#format, this.#tape.start);
      this.#vad = this.#host.audio.detectVoice(
        this.#format,
        (probability, level) => this.#onWindow(probability, level),
        (error) => this.#fail(error),
      );
      if (this.#tape.end > 0) this.#vad.write(this.#tape.read());
    }
    if (agent.stt !== earlier?.stt || agent.language !== earlier.language) this.#openStream(agent);
  }

  hear(audio: Uint8Array): void {
    this.#tape.append(audio);
    this.#turnAudio?.append(audio);
    this.#vad?.write(audio);
    const hurry = !this.voice.speaking && !this.settled && this.voice.positionMs - this.voice.endMs < STALL_MS;
    const pieceBytes = this.settled ? this.#idlePieceBytes : this.#pieceBytes;
    if (!hurry && this.#tape.end - (this.#transcriber?.sent ?? 0) < pieceBytes) return;
    this.#send();
    this.#trim();
  }

  tick(now: number): void {
    if (now - this.#tickedAt > OWN_STALL_MS) this.#windowAt = now;
    this.#tickedAt = now;
    if (this.settled) return;
    const { voice } = this;
    if (voice.speaking) {
      if (now - this.#windowAt > STALL_MS) voice.speaking = false;
    } else if (!this.#finalized) {
      if (now - voice.endedAt >= FINALIZE_MS) this.#finalize();
    } else if (now - voice.endedAt > FORGET_MS) this.#unansweredMs = undefined;
  }

  /** The words so far are taken as final, so their audio is not to be transcribed again. */
  settle(): void {
    if (this.settled) return;
    if (!this.#finalized) this.#finalize();
    this.#coveredMs = Math.max(this.#coveredMs, this.voice.endMs);
    this.#unansweredMs = undefined;
  }

  turnAudio(): Uint8Array | undefined {
    return this.#turnAudio?.read();
  }

  startTurn(): void {
    this.#turnAudio?.dropBefore(this.#turnAudio.end - byteLengthOf(this.#format, PRE_ROLL_MS));
  }

  unheard(): Uint8Array {
    this.#trim();
    return this.#tape.read();
  }

  meter(): void {
    this.#transcriber?.meter(this.#meter);
  }

  close(): void {
    this.#vad?.close();
    this.#closeStream();
    this.listener = undefined;
  }

  get #heardMs(): number {
    return durationMs(this.#format, this.#tape.end);
  }

  #send(): void {
    const heardMs = this.#heardMs;
    const judgedMs = this.voice.positionMs + VAD_LEAD_MS;
    const waits = heardMs > judgedMs && this.#host.clock.now() - this.#windowAt < STALL_MS;
    this.#transcriber?.sendUpTo(waits ? judgedMs : heardMs);
  }

  #trim(): void {
    const fromMs = Math.max(this.#coveredMs, (this.#unansweredMs ?? this.voice.positionMs) - PRE_ROLL_MS);
    const keepFrom = Math.min(byteLengthOf(this.#format, fromMs), this.#transcriber?.sent ?? 0);
    this.#tape.dropBefore(Math.max(keepFrom, this.#tape.end - byteLengthOf(this.#format, BACKLOG_MS)));
    this.#turnAudio?.dropBefore(this.#turnAudio.end - byteLengthOf(this.#format, TURN_AUDIO_MS));
  }

  #finalize(): void {
    this.#send();
    this.#finalized = true;
    this.#transcriber?.finalize();
  }

  #onWindow(probability: number, level: number): void {
    if (!this.#agent) return;
    const { voice } = this;
    const wasSpeaking = voice.speaking;
    this.#windowAt = this.#host.clock.now();
    // Results trail the audio by a tick or two; further behind, they are of replayed audio.
    const at = this.#windowAt - Math.min(Math.max(0, this.#heardMs - voice.positionMs - VAD_WINDOW_MS), VAD_LEAD_MS);
    const caller = this.echo.callerProbability(level, probability, at, wasSpeaking);
    const began = voice.window(caller, level, this.#agent.turnTaking.speechThreshold, at);
    if (voice.speaking === wasSpeaking) return;

    this.#send();
    if (voice.speaking) {
      if (began || this.#finalized) this.#transcriber?.speechStarted();
      this.#unansweredMs ??= voice.startMs;
      this.#finalized = false;
    } else this.#checkCover();
    this.listener?.voiceChanged(began);
  }

  #onTranscript(transcript: Transcript): void {
    const endMs = transcript.audioEndMs;
    const { voice } = this;
    this.#transcribedMs = endMs ?? this.#heardMs - SLACK_MS / 2;
    if (!transcript.final) this.streamsWords ||= transcript.text !== '';
    else if (endMs !== undefined || transcript.endOfSpeech) {
      // A service that does not say how far it got may be answering for the stretch before this one.
      const reachMs = endMs ?? (voice.speaking ? voice.startMs : this.#heardMs);
      this.#coveredMs = Math.max(this.#coveredMs, reachMs);
      if (transcript.endOfSpeech) this.#endOfSpeechMs = reachMs;
      this.#checkCover();
    }
    this.listener?.transcript(transcript);
  }

  /** The transcript and the VAD's end of speech may come in either order. */
  #checkCover(): void {
    const { speaking, startMs, endMs } = this.voice;
    if (speaking) return;
    if (this.#coveredMs > endMs || this.#endOfSpeechMs > Math.max(startMs, endMs - SLACK_MS))
      this.#unansweredMs = undefined;
  }

  /** Speech that the stream before it left unanswered is transcribed again. */
  #openStream(agent: Agent): void {
    this.#closeStream();
    this.streamsWords = false;
    this.listener?.replaying();
    try {
      this.#transcriber = new Transcriber(this.#host, agent, this.#tape, {
        transcript: (transcript) => this.#onTranscript(transcript),
        failedOver: (failover) => this.#host.report({ type: 'failover', ...failover }),
        error: (error) => this.#fail(error),
      });
    } catch (error) {
      this.#fail(error);
      return;
    }
    if (this.#unansweredMs === undefined) return;
    this.#transcriber.sendUpTo(this.#unansweredMs);
    this.#transcriber.speechStarted();
    this.#finalized = false;
  }

  #fail(error: unknown): void {
    this.#closeStream();
    this.#host.report({ type: 'error', source: 'stt', message: messageOf(error) });
    this.listener?.failed();
  }

  #closeStream(): void {
    this.meter();
    this.#transcriber?.close();
    this.#transcriber = undefined;
  }
}
