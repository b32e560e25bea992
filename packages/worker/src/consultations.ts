import type { Consultation, ConsultationResult } from '@trunkline/core';

/** A call's side of a warm transfer, whose second call the dispatcher places. */
export class Consultations {
  readonly #send: (request?: Consultation) => void;
  #settle: ((result: ConsultationResult) => void) | undefined;

  constructor(send: (request?: Consultation) => void) {
    this.#send = send;
  }

  ask(request: Consultation, signal: AbortSignal): Promise<ConsultationResult> {
    if (this.#settle || signal.aborted) return Promise.resolve({ outcome: 'cancelled' });
    const cancel = () => {
      this.#send();
      this.answer({ outcome: 'cancelled' });
    };
    signal.addEventListener('abort', cancel);
    this.#send(request);
    return new Promise((resolve) => {
      this.#settle = (result) => {
        signal.removeEventListener('abort', cancel);
        resolve(result);
      };
    });
  }

  answer(result: ConsultationResult): void {
    this.#settle?.(result);
    this.#settle = undefined;
  }
}
