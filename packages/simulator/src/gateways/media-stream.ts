import { Converter, sameFormat, TELEPHONE } from '@trunkline/audio';
import type { Frame, Handset } from '../caller/line.ts';
import type { BotCommand, SimulatedSerializer, UnknownJson } from './gateway-simulator.ts';
import { GatewaySocket, type GatewaySocketOptions } from './gateway-socket.ts';

export interface StreamOptions extends GatewaySocketOptions {
  readonly url: string;
  readonly onDigit: ((digit: string) => void) | undefined;
}

function parse(data: Buffer): UnknownJson | undefined {
  try {
    return JSON.parse(data.toString()) ?? undefined;
  } catch {
    return undefined;
  }
}

/** One WebSocket from a gateway to a bot. */
export class SimulatedMediaStream {
  readonly socket: GatewaySocket;
  /** Settles when the socket has closed, with the reason if it never opened. */
  readonly closed: Promise<string | undefined>;
  readonly #serializer: SimulatedSerializer;
  readonly #options: StreamOptions;
  readonly #handset: Handset;
  readonly #toLine: Converter | undefined;
  readonly #fromLine: Converter | undefined;
  readonly #unsent: Uint8Array[] = [];
  #open = false;
  #chunks = 0;
  #clears = 0;

  constructor(serializer: SimulatedSerializer, options: StreamOptions, handset: Handset) {
    let close = (_: string | undefined) => {};
    this.closed = new Promise((resolve) => (close = resolve));
    this.#serializer = serializer;
    this.#options = options;
    this.#handset = handset;
    if (!sameFormat(serializer.format, TELEPHONE)) {
      this.#toLine = new Converter(TELEPHONE, serializer.format);
      this.#fromLine = new Converter(serializer.format, TELEPHONE);
    }
    this.socket = new GatewaySocket(options.url, options, {
      opened: () => {
        this.#open = true;
        for (const event of serializer.opening) this.#sendEvent(event);
        handset.connected();
      },
      message: (data, binary) => {
        if (this.#open)
          this.#handleCommand(
            (binary && serializer.binary?.(data)) || serializer.text(binary ? undefined : parse(data)),
          );
      },
      closed: (refusal) => {
        this.#disconnect();
        close(refusal);
      },
    });
  }

  send(frame: Frame): void {
    if (!this.#open) return;
    const serializer = this.#serializer;
    const audio = this.#toLine ? this.#batchFrames(this.#toLine.push(frame.audio)) : undefined;
    if (this.#toLine && !audio) return;
    this.socket.send(
      serializer.media?.(audio?.toString('base64') ?? frame.base64, ++this.#chunks) ?? audio ?? frame.audio,
    );
  }

  press(digit: string): void {
    this.#sendEvent(this.#serializer.digit(digit));
  }

  stop(): void {
    if (this.#serializer.stop) this.#sendEvent(this.#serializer.stop());
    this.#disconnect();
    this.socket.close();
  }

  #batchFrames(audio: Uint8Array): Buffer | undefined {
    const enough = this.#unsent.push(audio) >= (this.#serializer.framesAtOnce ?? 1);
    return enough ? Buffer.concat(this.#unsent.splice(0)) : undefined;
  }

  #handleCommand(command: BotCommand): void {
    const handset = this.#handset;
    if ('play' in command) handset.play(this.#fromLine?.push(command.play) ?? command.play);
    else if ('mark' in command) {
      const clears = this.#clears;
      handset.mark(
        () => (clears === this.#clears || this.#serializer.echoesCleared) && this.#sendEvent(command.mark()),
      );
    } else if ('clear' in command) {
      this.#clears++;
      handset.clear();
    } else if ('digits' in command) for (const digit of command.digits) this.#options.onDigit?.(digit);
    else handset.warned(command.fault);
  }

  #disconnect(): void {
    if (!this.#open) return;
    this.#open = false;
    this.#handset.disconnected();
  }

  #sendEvent(event: object): void {
    if (this.#open) this.socket.send(JSON.stringify(event));
  }
}
