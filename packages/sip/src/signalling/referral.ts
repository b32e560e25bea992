import type { Clock } from '@trunkline/core';
import { parseAddress } from '../wire/fields.ts';
import { type Content, type Header, header, isSuccess } from '../wire/message.ts';
import type { Dialog } from './dialog.ts';
import type { ServerTransaction } from './server-transactions.ts';

/** How long the call to the target may ring before we stop waiting for a NOTIFY. */
const NOTIFY_TIMEOUT_MS = 60_000;
/** This is the outcome if the peer accepted the REFER and never reported a result. */
const ACCEPTED = { status: 202, reason: 'Accepted', tried: true };

/** The status of the peer's call to the target, or of its refusal to try. */
export interface ReferralOutcome {
  readonly status: number;
  readonly reason: string;
  readonly tried: boolean;
}

/** A REFER, and the NOTIFYs that report on it (RFC 3515). */
export class Referral {
  readonly outcome: Promise<ReferralOutcome>;
  #settle: (outcome: ReferralOutcome) => void = () => {};

  /** Answers the peer's REFER, and reports success at once. */
  static receive(transaction: ServerTransaction, dialog: Dialog, take: ((target: string) => void) | undefined): void {
    const target = header(transaction.request, 'Refer-To');
    transaction.respond(take && target ? { status: 200, headers: [dialog.contact()] } : { status: 603 });
    if (!take || !target) return;
    const headers: Header[] = [
      dialog.contact(),
      ['Event', 'refer'],
      ['Subscription-State', 'terminated;reason=noresource'],
      ['Content-Type', 'message/sipfrag'],
    ];
    void dialog.request('NOTIFY', { headers, body: 'SIP/2.0 200 OK\r\n' });
    take(parseAddress(target).uri);
  }

  constructor(clock: Clock, dialog: Dialog, target: string) {
    const stopWaiting = clock.after(NOTIFY_TIMEOUT_MS, () => this.#settle(ACCEPTED));
    this.outcome = new Promise<ReferralOutcome>((resolve) => {
      this.#settle = resolve;
    }).finally(stopWaiting);
    const headers: Header[] = [
      dialog.contact(),
      ['Refer-To', `<${target}>`],
      ['Referred-By', `<${parseAddress(dialog.state.local).uri}>`],
    ];
    void dialog.request('REFER', { headers, body: '' }).then(({ status, reason }) => {
      if (!isSuccess({ status })) this.#settle({ status, reason, tried: false });
    });
  }

  notified(notify: Content): void {
    const [, status, reason = ''] = /^SIP\/2\.0 ([2-6]\d\d) ?(.*)/.exec(notify.body) ?? [];
    if (status) this.#settle({ status: Number(status), reason, tried: true });
    else if (/^terminated/i.test(header(notify, 'Subscription-State') ?? '')) this.#settle(ACCEPTED);
  }

  /** Many peers hang up as soon as they have taken the call over. */
  callEnded(): void {
    this.#settle(ACCEPTED);
  }
}
