import { type Header, header, isSuccess, type SipResponse } from '../wire/message.ts';
import type { SipPeer } from '../wire/transport.ts';
import { type SipCall, type SipCallOptions, sessionContent } from './call.ts';
import type { Destination, Dialog } from './dialog.ts';
import { applyRemoteSdp, type LocalMedia, makeOffer, newSdpState, sdpIn } from './sdp.ts';
import { askForTimer, DEFAULT_TIMER, grantedTimer, raisedTimer, type SessionTimer } from './session-timer.ts';

export interface InviteOptions extends Destination {
  readonly media: LocalMedia;
  readonly headers?: readonly Header[];
  /** Cancels the call while it rings, which then fails with 487. */
  readonly signal: AbortSignal;
}

export type DialResult = {
  /** Where the response came from. Absent if none came. */
  readonly from?: SipPeer | undefined;
} & (
  | { readonly call: SipCall; readonly response: SipResponse }
  | { readonly call?: undefined; readonly response: Pick<SipResponse, 'status' | 'reason' | 'headers'> }
);

const failure = (status: number, reason: string): DialResult => ({ response: { status, reason, headers: [] } });

/** Sends an initial INVITE. Every 2xx is acknowledged, and any that is a second answer or too late is hung up. */
export function dial(
  opening: Dialog,
  options: InviteOptions,
  createCall: (parts: Pick<SipCallOptions, 'dialog' | 'sdp' | 'timer'>) => SipCall,
): Promise<DialResult> {
  const { signal, headers = [] } = options;
  const sdp = newSdpState(options.media);
  const offer = makeOffer(sdp);
  const acks = new Map<string | undefined, () => void>();
  const cancelled = failure(487, 'Request Terminated');
  if (signal.aborted) return Promise.resolve(cancelled);

  return new Promise((resolve) => {
    let cancel = invite(DEFAULT_TIMER);
    let settled = false;
    const giveUp = () => {
      cancel();
      settle(cancelled);
    };
    signal.addEventListener('abort', giveUp);

    function settle(result: DialResult): void {
      settled = true;
      signal.removeEventListener('abort', giveUp);
      resolve(result);
    }

    function invite(timer: SessionTimer): () => void {
      const content = sessionContent(opening, [...askForTimer(timer), ...headers], offer);
      return opening.start('INVITE', content, (response, acknowledge, from) => {
        if (!isSuccess(response)) {
          const raised = !settled && response.status === 422 && raisedTimer(timer, response);
          if (raised) cancel = invite(raised);
          else settle({ response, from });
          return;
        }
        const repeatAck = acks.get(header(response, 'To'));
        if (repeatAck) return repeatAck();
        const dialog = opening.confirmedBy(response, from);
        acks.set(header(response, 'To'), acknowledge(dialog));
        if (!settled && applyRemoteSdp(sdp, sdpIn(response) ?? '')) {
          settle({ call: createCall({ dialog, sdp, timer: grantedTimer(timer, response) }), response, from });
        } else {
          void dialog.request('BYE');
          settle(failure(488, 'The answer shares no codec'));
        }
      });
    }
  });
}
