import { type CallEvent, type CallEventBody, type CallInfo, withTenant, withVariants } from '@trunkline/core';
import { type CallData, type CallReport, type CheckpointParts, Urgency } from '@trunkline/protocol';

/** Holds a call's events and latest checkpoint, and tracks how much of them has been reported to the dispatcher. */
export class CallProgress {
  info: CallInfo;
  mediaParams: object | undefined;
  readonly #epoch: number;
  readonly #events: CallEvent[];
  #checkpoint: CheckpointParts | undefined;
  #sentHead = '';
  #urgency: Urgency = Urgency.idle;
  #sentEvents: number;
  #sequence = 0;
  #sentSequence = 0;
  #waiting: { sequence: number; resolve: (owned: boolean) => void }[] = [];

  constructor({ info, epoch, checkpoint, events }: CallData) {
    this.info = info;
    this.#epoch = epoch;
    this.#checkpoint = checkpoint === undefined ? undefined : { head: '', tail: checkpoint };
    this.#events = [...events];
    this.#sentEvents = events.length;
  }

  get callData(): CallData {
    return {
      info: this.info,
      epoch: this.#epoch,
      checkpoint: this.#checkpoint && this.#checkpoint.head + this.#checkpoint.tail,
      events: this.#events,
      mediaParams: this.mediaParams,
    };
  }

  get lastError(): string | undefined {
    return this.#events.findLast((event) => event.type === 'error')?.message;
  }

  add(event: CallEventBody): void {
    if (event.type === 'tenant') this.info = withTenant(this.info, [event]);
    else if (event.type === 'variant') this.info = withVariants(this.info, [event]);
    this.#events.push({ ...event, atMs: Date.now() - this.info.startedAt });
  }

  checkpoint(parts: CheckpointParts, urgency: Urgency): void {
    this.#checkpoint = parts;
    this.#urgency = urgency;
    this.#sequence++;
  }

  /**
   * Resolves once the latest checkpoint is stored, to whether this worker still owns the call. Call this before the
   * checkpoint is reported.
   */
  acknowledgement(): Promise<boolean> {
    return new Promise((resolve) => this.#waiting.push({ sequence: this.#sequence, resolve }));
  }

  /** Settles the checkpoints up to `sequence`. */
  acknowledge(owned: boolean, sequence = this.#sequence): void {
    while (this.#waiting[0] && this.#waiting[0].sequence <= sequence) this.#waiting.shift()?.resolve(owned);
  }

  /** Returns what is new since the last report, if anything is. */
  takeReport(): CallReport | undefined {
    const checkpointed = this.#sentSequence < this.#sequence;
    if (!checkpointed && this.#sentEvents === this.#events.length) return undefined;
    const events = this.#events.slice(this.#sentEvents);
    this.#sentEvents = this.#events.length;
    this.#sentSequence = this.#sequence;
    const checkpoint = checkpointed ? this.#checkpoint : undefined;
    const head = checkpoint?.head ? checkpoint.head === this.#sentHead || checkpoint.head : undefined;
    this.#sentHead = checkpoint?.head ?? this.#sentHead;
    return {
      type: 'progress',
      callId: this.info.id,
      events,
      checkpoint: checkpoint?.tail,
      head,
      routine: this.#waiting.length === 0,
      urgency: this.#urgency,
      sequence: this.#sequence,
    };
  }

  /** Describes the whole call to a new dispatcher, which has seen none of the earlier reports. */
  takeWhole(): CallData {
    this.takeReport();
    this.#sentHead = '';
    return this.callData;
  }
}
