import { type AudioFormat, byteLengthOf, decode, durationMs, silence } from '@trunkline/audio';
import type { AudioSink, JsonObject, SessionHost, Transcript } from '@trunkline/core';
import { messageOf, PagedBuffer, VAD_WINDOW_MS } from '@trunkline/core';
import type { Agent } from '../contracts/agent.ts';
import type { Meter } from '../meter.ts';
import { EchoDetector } from './echo.ts';
import { ForegroundDetector } from './foreground.ts';
import { hasPitch, PITCH_WINDOW_MS } from './pitch.ts';
import { SpeechGate } from './speech-gate.ts';
import { Transcriber } from './transcriber.ts';
import { VoiceActivity } from './voice-activity.ts';

/** The audio that is kept from before speech, because the VAD notices a word only after it has begun. */
const PRE_ROLL_MS = 400;
/** The most audio that waits for a transcript, or for a speech-to-speech model. Past this, the oldest is dropped. */
const BACKLOG_MS = { stt: 30_000, sts: 10_000 };
/** The turn model hears this much of a turn. */
const TURN_AUDIO_MS = 8000;

/** Each write to STT is a system call, so frames go in fours, except while a transcript is awaited. */
const CHUNK_MS = 80;
/** Chunks are longer while nobody speaks. The first sound sends the waiting audio at once. */
const IDLE_CHUNK_MS = 320;
/** On a busy worker, each of the two grows by this many times the delay that its ticks may have. */
const CHUNK_PER_SLACK = { speech: 0.8, idle: 2 };
/** A sound that has had no transcript for this long held no words. */
const FORGET_MS = 10_000;
/** Replayed audio goes to STT at most this far ahead of the VAD, so that the VAD's signals keep their place in it. */
const VAD_LEAD_MS = 200;
/** If no VAD window comes for this long, the line has stopped sending, as some lines do in silence. */
const STALL_MS = 500;
/** Ticks further apart than this show a stall in this process, during which the line's audio waited unread. */
const OWN_STALL_MS = 100;
/** STT is asked to finish after this much silence, unless it has been asked early. */
const FINALIZE_MS = 190;
/**
 * A service that streams words is asked to finish at the first window whose probability is under this share of the
 * threshold. The gaps inside a sentence seldom get so low, and a sentence that is cut into pieces is heard worse.
 */
const EARLY_FINALIZE = 0.7;
/** A sound this short, straight after a request to finish, is the release of a consonant and holds no word. */
const BLIP_MS = 2 * VAD_WINDOW_MS;
/** How far a transcript may fall short of the VAD's end of speech and still account for that speech. */
const SLACK_MS = 250;
const INTERIM_SLACK_MS = 130;

/** A speech-to-speech model that is sent nothing stands still, so a gap this long on the line is filled with silence. */
const GAP_MS = 200;
const TICK_MS = 20;
/** The caller still counts as loud during a pause this short. */
const LOUD_MS = 300;

/**
 * Who gets a frame. With `listen`, everyone does. With `mute`, the recorder gets the frame and the buffer gets silence.
 * With `drop`, only the recorder gets the frame. With `secret`, everyone gets silence, the processors included.
 */
export type InputMode = 'listen' | 'mute' | 'drop' | 'secret';

export interface AudioInputListener {
  transcript?(transcript: Transcript): void;
  /** The caller's voice started or stopped. `began` means that it started after more than a gap between words. */
  voiceChanged?(began: boolean): void;
  /** The audio behind the interim transcript is being transcribed again. */
  replaying?(): void;
  /** The words so far were a second talker's, and the caller has only now begun. */
  speakerChanged?(): void;
  /** No STT provider is left, or the caller's audio cannot be processed. The error has been reported. */
  failed(): void;
}

/**
 * The caller's audio in one call. A frame goes through the audio processors, past the recorder's tap and into one
 * buffer. The VAD, the turn model, and either STT with its failover or a speech-to-speech model are fed from there.
 * Positions count the audio that has entered the buffer, in bytes unless their names end in `Ms`.
 */
export class AudioInput {
  readonly voice = new VoiceActivity();
  /** When the latest unbroken speech was on the line. A VAD that has fallen behind reports it much later. */
  readonly spoken = { from: 0, to: 0 };
  readonly echo = new EchoDetector(() => this.#windowHasPitch());
  /** All the speech so far has a final transcript, or has been taken up by the speech-to-speech model. */
  settled = true;
  /** The STT service sends words while the caller speaks, so a sound without words is probably not speech. */
  streamsWords = false;
  listener: AudioInputListener | undefined;
  /** Takes the audio to a speech-to-speech model, while there is a connection to one. */
  sink: AudioSink | undefined;
  readonly #host: SessionHost;
  readonly #format: AudioFormat;
  readonly #meter: Meter;
  readonly #buffer = new PagedBuffer();
  readonly #foreground = new ForegroundDetector(() => this.#windowHasPitch());
  readonly #gate: SpeechGate;
  /** The call was under way before it came to this worker. */
  readonly #resumed: boolean;
  readonly #tap: AudioSink | undefined;
  #slackMs = 0;
  #processors: AudioSink | undefined;
  /** The mode of the latest frame, for audio that the processors deliver later. */
  #mode: InputMode = 'listen';
  #agent: Agent | undefined;
  #role: 'stt' | 'sts' = 'stt';
  #vad: AudioSink | undefined;
  #windowAt = 0;
  /** Where the speech that is not settled begins. */
  #unansweredMs: number | undefined;
  /** A new STT stream, model connection or worker must be given the audio from this position on. */
  #pendingFrom = 0;
  /** Where the caller's turn begins. This is set only for an agent with a turn model. */
  #turnFrom: number | undefined;

  #transcriber: Transcriber | undefined;
  #expected: readonly string[] = [];
  #tickedAt = 0;
  /** How far the latest transcript, final or not, reaches. */
  #transcribedMs = 0;
  /** How far final transcripts reach. */
  #coveredMs = 0;
  /** How far the last final transcript that ended an utterance reaches. */
  #endOfSpeechMs = 0;
  /** STT has been asked to finish the latest speech. */
  #finalized = true;
  /** Where the caller last went on within a stretch of speech that STT had been asked to finish. */
  #resumedMs = Number.NEGATIVE_INFINITY;

  /** When the last frame came. This and `#withheld` serve only a speech-to-speech model. */
  #heardAt = 0;
  #withheld = false;

  /** `memory` is that of the checkpoint from which the call resumes. */
  constructor(host: SessionHost, meter: Meter, memory?: JsonObject) {
    this.#host = host;
    this.#format = host.line.input;
    this.#meter = meter;
    this.#gate = new SpeechGate(this.#format, this.#buffer);
    this.#resumed = memory !== undefined;
    this.#foreground.restore((memory?.levels ?? {}) as JsonObject);
    this.#tap = host.inputTap;
    this.#processors = host.audio.processInput?.(
      this.#format,
      (audio) => this.#accept(audio, this.#mode),
      ({ message }) => {
        this.#processors = undefined;
        host.report({
          type: 'error',
          source: this.#role,
          message: `The call goes on without audio processors. ${message}`,
        });
      },
    );
  }

  /** The latest transcript, final or not, reaches the end of the speech so far. */
  get upToDate(): boolean {
    return this.settled || this.#transcribedMs >= this.voice.endMs - INTERIM_SLACK_MS;
  }

  /** Whether `sink` has been given speech that is not settled, and that ends after `positionMs`. */
  sentSpeechAfter(positionMs: number): boolean {
    return !this.#withheld && !this.settled && this.voice.endMs > positionMs;
  }

  get vadLagMs(): number {
    return this.voice.lagMs(this.#heardMs);
  }

  /** Why a transcript is late, if the cause is a fault of STT. */
  get delay(): string | undefined {
    return this.#transcriber?.delay;
  }

  /** Whether the caller's voice, as opposed to noise or the agent's echo, was heard a moment ago. */
  isLoud(now: number): boolean {
    return now - this.voice.endedAt < LOUD_MS;
  }

  /** The time up to which the latest transcript, final or not, surely has the caller's words. */
  transcribedTo(now: number): number {
    return now - (this.#heardMs - this.#transcribedMs) - SLACK_MS;
  }

  /** Starts to listen, beginning with the audio that was buffered so far, or changes to another agent's STT. */
  use(agent: Agent): void {
    const earlier = this.#agent;
    this.#agent = agent;
    this.#foreground.speechThreshold = agent.turnTaking.speechThreshold;
    this.#role = agent.sts ? 'sts' : 'stt';
    this.#turnFrom = agent.turnModel && !agent.sts ? (this.#turnFrom ?? this.#buffer.end) : undefined;
    if (!this.#vad) {
      this.#windowAt = this.#heardAt = this.#host.clock.now();
      this.voice.positionMs = durationMs(this.#format, this.#buffer.start);
      if (agent.greeting && !this.#resumed) this.#foreground.expectGreeting();
      this.#vad = this.#host.audio.detectVoice(
        this.#format,
        (probability, level) => this.#onWindow(probability, level),
        (error) => this.#fail(error),
      );
      if (this.#buffer.end > 0) this.#vad.write(this.#buffer.read());
    }
    // The stream of an agent with several languages serves them all, so it is kept when the caller switches.
    const same =
      agent.stt === earlier?.stt && (agent.languages ?? agent.language) === (earlier.languages ?? earlier.language);
    if (!agent.sts && !same) this.#openStream(agent);
  }

  /** Tells STT which words the caller is likely to say next. */
  expect(words: readonly string[]): void {
    this.#expected = words;
    this.#transcriber?.expect(words);
  }

  /** `replayed` audio is what `unheard` returned before a move, so it has been through the processors already. */
  hear(frame: Uint8Array, mode: InputMode = 'listen', replayed = false): void {
    const audio = mode === 'secret' ? this.#silenceLike(frame) : frame;
    if (this.#processors && !replayed) {
      this.#mode = mode;
      this.#processors.write(audio);
    } else this.#accept(audio, mode);
  }

  tick(now: number, slackMs = 0): void {
    this.#slackMs = slackMs;
    if (this.#role === 'sts') {
      // Only a worker that says so leaves ticks out. After any other delay, the line's audio is waiting in its socket.
      const ticks = Math.max(1, Math.round(Math.min(now - this.#tickedAt, TICK_MS + slackMs) / TICK_MS));
      this.#tickedAt = now;
      if (now - this.#heardAt > GAP_MS) this.#append(silence(this.#format, ticks * TICK_MS));
      this.#trim();
      return;
    }
    if (now - this.#tickedAt > OWN_STALL_MS + slackMs) this.#windowAt = now;
    this.#tickedAt = now;
    if (this.settled) return;
    const { voice } = this;
    if (voice.speaking) {
      if (now - this.#windowAt > STALL_MS) voice.speaking = false;
    } else if (!this.#finalized) {
      if (now - voice.endedAt >= FINALIZE_MS) this.#finalize();
    } else if (now - voice.endedAt > FORGET_MS) this.#setUnanswered(undefined);
  }

  /** Counts the speech so far as dealt with, so that it is not sent again. A model has yet to hear speech that goes on. */
  settle(): void {
    const { voice } = this;
    if (this.#role === 'sts') this.#setUnanswered(voice.speaking ? voice.startMs : undefined);
    else if (!this.settled) {
      if (!this.#finalized) this.#finalize();
      this.#coveredMs = Math.max(this.#coveredMs, voice.endMs);
      this.#setUnanswered(undefined);
    }
  }

  /** Counts the speech so far, and the sound that is going on, as needing no answer. */
  discard(): void {
    this.voice.ignoreSound();
    this.settle();
  }

  /** While audio is withheld, `sink` gets silence. Afterwards it gets the speech that was not discarded. */
  withhold(withheld: boolean): void {
    if (this.#withheld && !withheld && !this.settled) this.sink?.write(this.unheard());
    this.#withheld = withheld;
  }

  startTurn(): void {
    if (this.#turnFrom === undefined) return;
    this.#turnFrom = Math.max(this.#turnFrom, this.#buffer.end - byteLengthOf(this.#format, PRE_ROLL_MS));
  }

  turnAudio(): Uint8Array | undefined {
    return this.#turnFrom === undefined ? undefined : this.#buffer.read(this.#turnFrom);
  }

  /** Returns the audio that is not settled, for another worker or a new connection to hear first. */
  unheard(): Uint8Array {
    this.#trim();
    return this.#buffer.read(this.#pendingFrom);
  }

  /** What a checkpoint keeps of the line. */
  memory(): JsonObject {
    return { levels: this.#foreground.memory() };
  }

  meter(): void {
    this.#transcriber?.meter(this.#meter);
  }

  close(): void {
    this.#tap?.close();
    this.#processors?.close();
    this.#vad?.close();
    this.#closeStream();
    this.listener = undefined;
  }

  get #heardMs(): number {
    return durationMs(this.#format, this.#buffer.end);
  }

  #silenceLike(audio: Uint8Array): Uint8Array {
    return silence(this.#format, durationMs(this.#format, audio.length));
  }

  #setUnanswered(fromMs: number | undefined): void {
    this.#unansweredMs = fromMs;
    this.settled = fromMs === undefined;
  }

  /** Takes audio that has been through the processors. */
  #accept(audio: Uint8Array, mode: InputMode): void {
    this.#tap?.write(audio);
    if (mode === 'drop') return;
    if (this.#role === 'sts') this.#heardAt = this.#host.clock.now();
    this.#append(mode === 'mute' ? this.#silenceLike(audio) : audio);
  }

  #append(audio: Uint8Array): void {
    this.#buffer.append(audio);
    this.#vad?.write(audio);
    if (this.#role === 'sts') {
      this.sink?.write(this.#withheld ? this.#silenceLike(audio) : audio);
      return;
    }
    const awaited = !this.settled && !this.voice.speaking && this.voice.positionMs - this.voice.endMs < STALL_MS;
    const chunkMs = this.settled
      ? IDLE_CHUNK_MS + CHUNK_PER_SLACK.idle * this.#slackMs
      : CHUNK_MS + CHUNK_PER_SLACK.speech * this.#slackMs;
    const chunkBytes = byteLengthOf(this.#format, chunkMs);
    const sendable = Math.min(this.#buffer.end, byteLengthOf(this.#format, this.#gate.limitMs));
    if (!awaited && sendable - (this.#transcriber?.sent ?? 0) < chunkBytes) return;
    this.#send();
    this.#trim();
  }

  /** Drops the audio that no reader of the buffer needs any more. */
  #trim(): void {
    const format = this.#format;
    const { end } = this.#buffer;
    const oldest = end - byteLengthOf(format, BACKLOG_MS[this.#role]);
    const speechMs = Math.max(this.#coveredMs, (this.#unansweredMs ?? this.voice.positionMs) - PRE_ROLL_MS);
    const sent = this.#role === 'sts' ? end : (this.#transcriber?.sent ?? 0);
    this.#pendingFrom = Math.max(this.#pendingFrom, oldest, Math.min(byteLengthOf(format, speechMs), sent));
    if (this.#turnFrom !== undefined)
      this.#turnFrom = Math.max(this.#turnFrom, end - byteLengthOf(format, TURN_AUDIO_MS));
    const neededFrom = Math.min(this.#pendingFrom, this.#turnFrom ?? end, this.#transcriber?.neededFrom ?? end);
    this.#buffer.dropBefore(Math.max(neededFrom, oldest));
  }

  #send(): void {
    const heardMs = this.#heardMs;
    const judgedMs = Math.min(this.voice.positionMs + VAD_LEAD_MS, this.#gate.limitMs);
    const waits = heardMs > judgedMs && this.#host.clock.now() - this.#windowAt < STALL_MS;
    this.#transcriber?.sendUpTo(waits ? judgedMs : heardMs);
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
    // Live windows trail the audio by a tick or two. A window that is further behind belongs to replayed audio.
    const lagMs = Math.min(this.vadLagMs, VAD_LEAD_MS);
    const at = this.#role === 'sts' ? this.#windowAt : this.#windowAt - lagMs;
    const caller = this.#callerProbability(level, probability, at);
    const leadInMs = this.#role === 'sts' ? 0 : this.#foreground.leadInMs;
    const began = voice.window(caller, level, this.#agent.turnTaking.speechThreshold, at, leadInMs);
    if (voice.speaking) {
      this.spoken.to = this.#windowAt - (this.#heardMs - voice.positionMs);
      if (!wasSpeaking) this.spoken.from = this.spoken.to - (began ? voice.voicedMs : VAD_WINDOW_MS);
    }
    if (this.#role === 'sts') {
      if (voice.speaking && this.settled) this.#setUnanswered(voice.startMs);
      return;
    }
    // An STT that streams words can hear a caller under the echo, and its transcripts are cleared of the agent's words.
    this.#gate.window(voice, this.#foreground, this.echo.echoing && !this.streamsWords && this.echo.mayReturn(at));
    if (this.#foreground.takeoverMs !== undefined) {
      // STT has the second talker's words already, and no service can take audio back.
      this.listener?.speakerChanged?.();
      this.#openStream(this.#agent);
    }
    const { speechThreshold, finalizeEarly } = this.#agent.turnTaking;
    const stopped = !voice.speaking && probability < speechThreshold * EARLY_FINALIZE;
    // Where the VAD is behind, STT has later audio, and the request might fall in the middle of a word.
    if (stopped && !this.#finalized && !this.settled && this.streamsWords && finalizeEarly && lagMs <= BLIP_MS)
      this.#finalize();
    if (voice.speaking === wasSpeaking) return;

    this.#send();
    if (voice.speaking) {
      if (began || this.#finalized) this.#transcriber?.speechStarted();
      if (!began && this.#finalized) this.#resumedMs = voice.positionMs + BLIP_MS;
      if (this.settled) this.#setUnanswered(voice.startMs);
      this.#finalized = false;
    } else this.#settleIfCovered();
    this.listener?.voiceChanged?.(began);
  }

  /** Returns the VAD's probability, or 0 if the sound is the agent's echo or the room's. */
  #callerProbability(level: number, probability: number, at: number): number {
    const { echo, voice } = this;
    const unechoed = echo.callerProbability(level, probability, at, voice.speaking);
    // A speech-to-speech model hears the whole line and decides for itself, so the VAD must agree with it.
    if (this.#role === 'sts') return unechoed;
    const agentSpeaking = echo.playing(at);
    if (unechoed === 0 && echo.echoing) {
      this.#foreground.skip(agentSpeaking);
      return 0;
    }
    return Math.min(unechoed, this.#foreground.callerProbability(level, probability, agentSpeaking, voice.speaking));
  }

  /** This costs far more than the rest of a window's work, so it is asked only about a loud sound over the agent. */
  #windowHasPitch(): boolean {
    const format = this.#format;
    const toMs = this.voice.positionMs + VAD_WINDOW_MS;
    const audio = this.#buffer.read(byteLengthOf(format, toMs - PITCH_WINDOW_MS), byteLengthOf(format, toMs));
    return hasPitch(decode(format, audio), format.sampleRate);
  }

  #onTranscript(received: Transcript): void {
    const endMs = received.audioEndMs;
    const { voice } = this;
    // In a noisy room, words that come when all of the caller's speech has been transcribed are somebody else's.
    const fromRoom = this.#foreground.noisy && this.settled && endMs !== undefined;
    const transcript = fromRoom ? { ...received, text: '', alternatives: undefined, language: undefined } : received;
    if (transcript.final && transcript.text !== '') this.#foreground.confirmCaller();
    this.#transcribedMs = endMs ?? this.#heardMs - SLACK_MS / 2;
    if (!transcript.final) this.streamsWords ||= transcript.text !== '' && !transcript.bestEffort;
    else if (endMs !== undefined || transcript.endOfSpeech) {
      // A service that does not say how far it got may be answering for the stretch before this one.
      const reachMs = endMs ?? (voice.speaking ? voice.startMs : this.#heardMs);
      this.#coveredMs = Math.max(this.#coveredMs, reachMs);
      if (transcript.endOfSpeech) this.#endOfSpeechMs = reachMs;
      this.#settleIfCovered();
    }
    this.listener?.transcript?.(transcript);
  }

  /** Both the transcript and the VAD's end of speech call this, because they may come in either order. */
  #settleIfCovered(): void {
    const { speaking, startMs, endMs } = this.voice;
    if (speaking) return;
    // The answer to an early request to finish does not account for a short word that followed it.
    const lastWordsMs = endMs > this.#resumedMs ? Math.max(startMs, this.#resumedMs) : startMs;
    if (this.#coveredMs > endMs || this.#endOfSpeechMs > Math.max(lastWordsMs, endMs - SLACK_MS))
      this.#setUnanswered(undefined);
  }

  /** Opens an STT stream. Speech that the previous stream left without a final transcript is transcribed again. */
  #openStream(agent: Agent): void {
    this.#closeStream();
    this.streamsWords = false;
    this.listener?.replaying?.();
    try {
      this.#transcriber = new Transcriber(this.#host, agent, this.#buffer, this.#pendingFrom, {
        transcript: (transcript) => this.#onTranscript(transcript),
        failedOver: (failover) => this.#host.report({ type: 'failover', ...failover }),
        error: (error) => this.#fail(error),
      });
    } catch (error) {
      this.#fail(error);
      return;
    }
    if (this.#expected.length > 0) this.#transcriber.expect(this.#expected);
    if (this.#unansweredMs === undefined) return;
    this.#transcriber.sendUpTo(this.#unansweredMs);
    this.#transcriber.speechStarted();
    this.#finalized = false;
  }

  #fail(error: unknown): void {
    this.#closeStream();
    this.#host.report({ type: 'error', source: this.#role, message: messageOf(error) });
    this.listener?.failed();
  }

  #closeStream(): void {
    this.meter();
    this.#transcriber?.close();
    this.#transcriber = undefined;
  }
}
