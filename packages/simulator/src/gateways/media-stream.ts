import { Converter, sameFormat, TELEPHONE } from '@trunkline/audio';
import type { Frame, Handset } from '../caller/line.ts';
import type { Loose, Order, SimulatedSerializer } from './dialect.ts';
import { GatewaySocket, type SocketOptions } from './gateway-socket.ts';

export interface StreamOptions extends SocketOptions {
  readonly url: string;
  readonly onDigit: ((digit: string) => void) | undefined;
}

function parse(data: Buffer): Loose | undefined {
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
  readonly #wording: SimulatedSerializer;
  readonly #options: StreamOptions;
  readonly #handset: Handset;
  readonly #toLine: Converter | undefined;
  readonly #fromLine: Converter | undefined;
  readonly #unsent: Uint8Array[] = [];
  #open = false;
  #chunks = 0;
  #clears = 0;

  constructor(wording: SimulatedSerializer, options: StreamOptions, handset: Handset) {
    let close = (_: string | undefined) => {};
    this.closed = new Promise((resolve) => (close = resolve));
    this.#wording = wording;
    this.#options = options;
    this.#handset = handset;
    if (!sameFormat(wording.format, TELEPHONE)) {
      this.#toLine = new Converter(TELEPHONE, wording.format);
      this.#fromLine = new Converter(wording.format, TELEPHONE);
    }
    this.socket = new GatewaySocket(options.url, options, {
      opened: () => {
        this.#open = true;
        for (const event of wording.opening) this.#sendEvent(event);
        handset.connected();
      },
      message: (data, binary) => {
        if (this.#open)
          this.#obey((binary && wording.binary?.(data)) || wording.text(binary ? undefined : parse(data)));
      },
      closed: (refusal) => {
        this.#disconnect();
        close(refusal);
      },
    });
  }

  send(frame: Frame): void {
    if (!this.#open) return;
    const wording = this.#wording;
    const audio = this.#toLine ? this.#gather(this.#toLine.push(frame.audio)) : undefined;
    if (this.#toLine && !audio) return;
    this.socket.send(
      wording.media?.(audio?.toString('base64') ?? frame.base64, ++this.#chunks) ?? audio ?? frame.audio,
    );
  }

  press(digit: string): void {
    this.#sendEvent(this.#wording.digit(digit));
  }

  stop(): void {
    if (this.#wording.stop) this.#sendEvent(this.#wording.stop());
    this.#disconnect();
    this.socket.close();
  }

  #gather(audio: Uint8Array): Buffer | undefined {
    const enough = this.#unsent.push(audio) >= (this.#wording.framesAtOnce ?? 1);
    return enough ? Buffer.concat(this.#unsent.splice(0)) : undefined;
  }

  #obey(order: Order): void {
    const handset = this.#handset;
    if ('play' in order) handset.play(this.#fromLine?.push(order.play) ?? order.play);
    else if ('mark' in order) {
      const clears = this.#clears;
      handset.mark(() => (clears === this.#clears || this.#wording.echoesCleared) && this.#sendEvent(order.mark()));
    } else if ('clear' in order) {
      this.#clears++;
      handset.clear();
    } else if ('digits' in order) for (const digit of order.digits) this.#options.onDigit?.(digit);
    else handset.warned(order.fault);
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
