import { TELEPHONE } from '@trunkline/audio';
import type { CallEvent, CallEventBody, Ending, Line, SessionSnapshot } from '@trunkline/core';
import { messageOf } from '@trunkline/core';
import { CHAT_KEYS, type ChatInput, type ChatState, type ChatUpdate } from '@trunkline/core/chat';
import { startCallSession } from '../session/call-session.ts';
import type { CallSessionOptions } from '../session/options.ts';
import { ChatClock } from './chat-clock.ts';
import type { TypedSession } from './typed-session.ts';
import { NO_AUDIO_WORK, withoutAudio } from './without-audio.ts';

const TICK_MS = 10;
/** This much time passes between two messages, so that keys are not taken for the rest of the entry before them. */
const BETWEEN_MESSAGES_MS = 3000;
const WANTS_SECRET = 'The agent is waiting for secret digits, so it was not given that message. Press keys.';
/** These events describe audio and its cost. */
const NOT_SHOWN = new Set(['usage', 'underrun', 'filler', 'speculation', 'state_changed']);

export interface ChatSessionOptions extends Pick<CallSessionOptions, 'call' | 'agents' | 'resume' | 'sealer'> {
  /** The index of the first turn. It is not 0 for a chat that goes on from `resume`. */
  readonly firstTurn?: number;
  endSavedCall: CallSessionOptions['endSavedCall'];
  update(update: ChatUpdate): void;
  checkpoint?(snapshot: SessionSnapshot): void;
}

interface OpenTurn {
  readonly index: number;
  readonly startedAt: number;
  readonly input?: ChatUpdate['input'];
  durationMs?: number;
}

/**
 * A call whose caller types. It runs the same session as a call does, with its routes, forms, tools, hooks and
 * redaction. While it waits for the user it has no timer, and costs no CPU.
 */
export class ChatSession {
  readonly #options: ChatSessionOptions;
  readonly #clock = new ChatClock();
  readonly #session: TypedSession;
  #state: ChatState = 'replying';
  #turn: OpenTurn;
  #events: CallEvent[] = [];
  #awaitsKeys = false;
  #ending: Ending | undefined;
  #ticker: NodeJS.Timeout | undefined;

  /** With `message`, a resumed chat begins by answering it. */
  constructor(options: ChatSessionOptions, message?: ChatInput) {
    const { call, agents, resume, sealer, endSavedCall, firstTurn = 0 } = options;
    this.#options = options;
    this.#turn = { index: firstTurn, startedAt: 0, input: message && inputOf(message) };
    this.#session = startCallSession({
      ...{ call, resume, sealer, endSavedCall },
      agents: async (name, asking) => withoutAudio(await agents(name, asking)),
      host: {
        clock: this.#clock,
        line: this.#line(),
        audio: NO_AUDIO_WORK,
        report: (event) => this.#report(event),
        checkpoint: async (snapshot) => {
          options.checkpoint?.(snapshot);
          return true;
        },
        hangUp: (ending) => {
          this.#ending = ending;
        },
      },
    });
    this.#update('replying');
    this.#run();
    if (message) this.#deliver(message);
  }

  send(given: ChatInput): void {
    if (this.#state === 'ended') return;
    const digits = 'text' in given && this.#awaitsKeys ? given.text.replace(/\s/g, '') : '';
    const message = CHAT_KEYS.test(digits) ? { keys: digits } : given;
    if (this.#state === 'listening') this.#clock.skip(BETWEEN_MESSAGES_MS);
    this.#beginTurn(inputOf(message));
    this.#state = 'replying';
    this.#update('replying');
    this.#run();
    if ('text' in message && this.#awaitsKeys && this.#session.confidential)
      this.#report({ type: 'error', source: 'agent', message: WANTS_SECRET });
    else this.#deliver(message);
  }

  /** Ends the chat, and runs the agent's end hook. */
  stop(ending: Ending): void {
    if (this.#state === 'ended') return;
    this.#ending ??= ending;
    this.#session.stop(this.#ending);
    this.#publish();
  }

  /** Frees everything, and leaves a checkpoint from which another process can go on. */
  suspend(): void {
    this.#publish();
    if (this.#state === 'ended') return;
    this.#rest();
    this.#state = 'ended';
    const { snapshot } = this.#session.suspend();
    this.#options.checkpoint?.(snapshot);
  }

  #deliver(message: ChatInput): void {
    this.#awaitsKeys = false;
    this.#guard(() => {
      if ('text' in message) this.#session.typed(message.text);
      else for (const key of message.keys) this.#session.pressed(key);
    });
  }

  #line(): Line {
    const chat = this;
    return {
      input: TELEPHONE,
      output: TELEPHONE,
      leadMs: Number.MAX_SAFE_INTEGER,
      canTransfer: true,
      // A line on hold gets no fillers, of which a reader has no need.
      get held() {
        return !chat.#session.listening;
      },
      play() {},
      clear() {},
      sendDigits() {},
      mark: (name) => queueMicrotask(() => this.#guard(() => this.#session.marked(name))),
    };
  }

  #run(): void {
    this.#clock.run();
    this.#ticker ??= setInterval(() => this.#tick(), TICK_MS);
  }

  #rest(): void {
    this.#clock.stop();
    clearInterval(this.#ticker);
    this.#ticker = undefined;
  }

  #tick(): void {
    this.#guard(() => {
      this.#clock.runDueTimers();
      this.#session.tick(this.#clock.now());
    });
    this.#publish();
  }

  /** A fault ends only this chat. */
  #guard(action: () => void): void {
    try {
      action();
    } catch (error) {
      this.#report({ type: 'error', source: 'agent', message: messageOf(error) });
      this.stop({ reason: 'internal_error' });
    }
  }

  #report(event: CallEventBody): void {
    if (NOT_SHOWN.has(event.type)) return;
    if (event.type === 'tool_finished' && this.#state === 'working') this.#speakUnprompted();
    this.#awaitsKeys ||= event.type === 'awaiting_keys';
    // A reply is reported only at its end, but the user must see all that leads up to the request for keys.
    const shown = event.type === 'awaiting_keys' ? { ...event, prompt: this.#session.saidSoFar } : event;
    this.#events.push({ ...shown, atMs: this.#turnMs });
  }

  get #turnMs(): number {
    return Math.round(this.#clock.now() - this.#turn.startedAt);
  }

  #beginTurn(input?: ChatUpdate['input']): void {
    if (this.#turn.durationMs === undefined || this.#events.length > 0) {
      this.#turn.durationMs ??= this.#turnMs;
      this.#update('replying');
    }
    this.#turn = { index: this.#turn.index + 1, startedAt: this.#clock.now(), input };
  }

  /** A background tool's result, and what the agent says of it, make a turn of their own. */
  #speakUnprompted(): void {
    if (this.#turn.durationMs !== undefined) this.#beginTurn();
  }

  #currentState(): ChatState {
    if (this.#ending) return 'ended';
    if (this.#awaitsKeys) return 'awaitingKeys';
    if (this.#session.quiet) return 'listening';
    return this.#session.listening ? 'working' : 'replying';
  }

  #publish(): void {
    const [before, state] = [this.#state, this.#currentState()];
    if (before === 'ended' || (state === before && this.#events.length === 0)) return;
    if (before === 'working' && state === 'replying') this.#speakUnprompted();
    this.#state = state;
    if (state !== before && state !== 'replying') this.#turn.durationMs ??= this.#turnMs;
    if (state !== 'replying' && state !== 'working') this.#rest();
    this.#update(state);
  }

  #update(state: ChatState): void {
    const { index, input, durationMs } = this.#turn;
    const ending = this.#ending;
    this.#options.update({ turn: index, input, events: this.#events.splice(0), state, durationMs, ending });
  }
}

function inputOf(message: ChatInput): ChatUpdate['input'] {
  return 'text' in message ? 'text' : 'keys';
}
