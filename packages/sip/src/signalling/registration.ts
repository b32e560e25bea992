import { backoffMs } from '@trunkline/core';
import { parseAddress, userOf } from '../wire/fields.ts';
import { type Header, header, headerItems, isSuccess, type SipResponse } from '../wire/message.ts';
import type { ClientTransactions } from './client-transactions.ts';
import { type Destination, Dialog, openingState } from './dialog.ts';

const DEFAULT_SECONDS = 300;
const MIN_SECONDS = 10;
const MAX_SECONDS = 86_400;
/** Registrars ban an address that tries a wrong password too often. */
const RETRY_BACKOFF = { firstMs: 2000, maxMs: 300_000 };

/** Keeps us registered with a trunk or PBX (RFC 3261, section 10.2). */
export class Registration {
  readonly #client: ClientTransactions;
  readonly #dialog: Dialog;
  readonly #contact: Header;
  readonly #report: (response: SipResponse) => void;
  #seconds = DEFAULT_SECONDS;
  #failures = 0;
  #cancelNext = () => {};
  #stopped = false;

  /** `report` gets each attempt's final response. */
  constructor(client: ClientTransactions, registrar: Destination, report: (response: SipResponse) => void) {
    const addressOfRecord = parseAddress(registrar.from).uri;
    this.#client = client;
    this.#dialog = new Dialog(client, openingState(registrar, addressOfRecord), registrar.credentials);
    this.#contact = this.#dialog.contact(userOf(addressOfRecord));
    this.#report = report;
    void this.#renew();
  }

  /** Removes our binding, and no other node's. */
  async stop(): Promise<void> {
    this.#stopped = true;
    this.#cancelNext();
    await this.#register(0);
  }

  #register(seconds: number): Promise<SipResponse> {
    return this.#dialog.request('REGISTER', { headers: [this.#contact, ['Expires', String(seconds)]], body: '' });
  }

  async #renew(): Promise<void> {
    const response = await this.#register(this.#seconds);
    if (this.#stopped) return;
    const least = response.status === 423 ? Number(header(response, 'Min-Expires')) : 0;
    if (least > this.#seconds && least <= MAX_SECONDS) {
      this.#seconds = least;
      return this.#renew();
    }
    if (isSuccess(response)) this.#failures = 0;
    const waitMs = isSuccess(response)
      ? (this.#grantedSeconds(response) * 1000) / 2
      : backoffMs(RETRY_BACKOFF, this.#failures++);
    this.#cancelNext = this.#client.stack.clock.after(waitMs, () => void this.#renew());
    this.#report(response);
  }

  #grantedSeconds(response: SipResponse): number {
    const { uri } = parseAddress(this.#contact[1]);
    const bindings = headerItems(response, 'Contact').map(parseAddress);
    // A registrar that sees us through NAT may list us under another address.
    const ours = bindings.find((binding) => binding.uri === uri) ?? bindings[0];
    const granted = Number(ours?.parameters.get('expires') ?? header(response, 'Expires')) || this.#seconds;
    return Math.max(MIN_SECONDS, Math.min(granted, this.#seconds));
  }
}
