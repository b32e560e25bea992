import { randomInt } from 'node:crypto';
import type { Socket } from 'node:dgram';
import { setTimeout as sleep } from 'node:timers/promises';
import type { CallInfo } from '@trunkline/core';
import {
  type Destination,
  formatHost,
  type Header,
  type Invitation,
  RtpPorts,
  type SipCall,
  type SipResponseInit,
  SipSockets,
  systemSipClock,
  UserAgent,
  userOf,
} from '@trunkline/sip';
import type {
  CallAdmission,
  CallRejection,
  ClaimedCall,
  DialOutcome,
  GatewayListener,
  LinkEvents,
} from '../listener.ts';
import {
  callOfferOfInvite,
  credentialsOf,
  headersFor,
  isAsterisk,
  isAtTrunk,
  numberIn,
  sipDestinationOf,
  uriFor,
} from './addressing.ts';
import { SipAuthenticator } from './authenticator.ts';
import type { SipSettings } from './config.ts';
import { SipLink, type SipMediaParams, type SipStreamInfo } from './link.ts';
import { Transfers } from './transfers.ts';
import { TrunkAddresses } from './trunk-addresses.ts';
import { TrunkRegistration } from './trunk-registration.ts';

/** How long the last BYEs may hold up an exit. */
const BYE_WAIT_MS = 2000;
const REFUSALS = { unauthorised: 403, no_such_agent: 404, busy: 486, unavailable: 503 } as const;
const NO_PORT = 'Every RTP port is in use. Widen gateways.sip.rtpPorts';
const OUTCOMES: Record<number, 'busy' | 'no_answer'> = {
  480: 'no_answer',
  486: 'busy',
  487: 'no_answer',
  600: 'busy',
  603: 'busy',
};

const failed = (detail: string): DialOutcome => ({ outcome: 'failed', detail });

function replyFor(answer: CallRejection): SipResponseInit {
  if (answer.kind === 'refuse') return { status: REFUSALS[answer.why] };
  const uri = answer.kind === 'dial' && uriFor(answer.number, undefined);
  return uri ? { status: 302, headers: [['Contact', `<${uri}>`]] } : { status: 486 };
}

export async function openSipListener(
  settings: SipSettings,
  admission: CallAdmission,
): Promise<GatewayListener<SipSettings, SipMediaParams>> {
  const auth = new SipAuthenticator();
  auth.configure(settings);
  const sockets = await SipSockets.listen(settings.host, settings.port, (address) => {
    if (!auth.mayConnect(address)) admission.refused(address);
    return auth.mayConnect(address);
  });
  return new SipListener(sockets, auth, settings, admission);
}

/** Handles a node's SIP signalling, and gives each call an RTP port whose audio goes straight to a worker. */
class SipListener implements GatewayListener<SipSettings, SipMediaParams> {
  readonly address: string;
  readonly #sockets: SipSockets;
  readonly #auth: SipAuthenticator;
  readonly #admission: CallAdmission;
  readonly #agent: UserAgent;
  readonly #ports: RtpPorts;
  readonly #transfers: Transfers;
  readonly #registration: TrunkRegistration;
  readonly #trunkAddresses: TrunkAddresses;
  readonly #advertised: string;
  readonly #closing = new AbortController();
  #settings: SipSettings;
  #dialling = 0;

  constructor(sockets: SipSockets, auth: SipAuthenticator, settings: SipSettings, admission: CallAdmission) {
    const { log } = admission;
    this.#sockets = sockets;
    this.#auth = auth;
    this.#settings = settings;
    this.#admission = admission;
    this.#advertised = settings.advertisedAddress ?? sockets.host;
    const address = formatHost({ host: this.#advertised, port: sockets.port });
    this.address = `sip:${address}`;
    this.#ports = new RtpPorts(sockets.host, settings.rtpPorts.min, settings.rtpPorts.max);
    const agent = new UserAgent(
      { clock: systemSipClock, transport: sockets, address },
      {
        codecs: () => this.#settings.codecs,
        available: () => admission.accepting,
        validate(request, from) {
          const rejection = auth.validate(request, from);
          if (rejection?.status === 403) admission.refused(from.host);
          return rejection;
        },
        invited: (invitation) => this.#answer(invitation),
        fault: (error) => log.error({ err: error }, 'A SIP message could not be handled'),
      },
    );
    this.#agent = agent;
    this.#registration = new TrunkRegistration(agent, log);
    this.#trunkAddresses = new TrunkAddresses((host) => sockets.resolve(host));
    this.#transfers = new Transfers({
      agent,
      log,
      settings: () => this.#settings,
      destinationOf: (uri, from) => this.#destinationOf(uri, from),
    });
    // Messages wait for the node to start, so that a BYE for a dialog that is about to be recovered does not get a 481.
    sockets.deliverTo(agent, admission.untilStarted());
  }

  /** Calls that were bridged by a transfer still need this listener to relay their BYEs. */
  get busy(): boolean {
    return this.#dialling > 0 || [...this.#agent.calls.values()].some((call) => !call.over);
  }

  configure(settings: SipSettings): void {
    const { trunk } = settings;
    this.#settings = settings;
    this.#auth.configure(settings);
    this.#trunkAddresses.configure(trunk);
    this.#registration.keep(
      trunk?.register && this.#admission.accepting ? this.#destinationOf(trunk.url, '') : undefined,
    );
  }

  recover({ call: state, media, ...stream }: SipMediaParams, events: LinkEvents): SipLink {
    const call = this.#agent.restore(state, stream.viaTrunk ? credentialsOf(this.#settings.trunk) : undefined);
    const link = new SipLink(call, stream, this.#transfers);
    link.setListener(events);
    return link;
  }

  async dial(info: CallInfo, { ringMs, signal }: { ringMs: number; signal?: AbortSignal }): Promise<DialOutcome> {
    const ringing = new AbortController();
    const timer = setTimeout(() => ringing.abort(), ringMs);
    this.#dialling++;
    try {
      return await this.#dial(
        info,
        AbortSignal.any([ringing.signal, this.#closing.signal, ...(signal ? [signal] : [])]),
      );
    } finally {
      clearTimeout(timer);
      this.#dialling--;
    }
  }

  drain(): void {
    this.#registration.keep(undefined);
  }

  async close(): Promise<void> {
    this.#closing.abort();
    this.drain();
    const byes = [...this.#agent.calls.values()].map((call) => call.hangUp());
    await Promise.race([Promise.all([...byes, this.#registration.withdrawn]), sleep(BYE_WAIT_MS, 0, { ref: false })]);
    await this.#sockets.close();
  }

  async #answer({ request, from, accept, refuse }: Invitation): Promise<void> {
    const admission = this.#admission;
    const socket = await this.#ports.bind();
    if (!socket) {
      admission.log.error(NO_PORT);
      return refuse({ status: 503 });
    }
    const { trunk } = this.#settings;
    const offer = callOfferOfInvite(request, trunk, (name) => admission.hasAgent(name));
    const viaTrunk = this.#auth.allows(from.host) && this.#trunkAddresses.has(from.host);
    const ownNumber = [offer.to, userOf(request.to.uri)].find(numberIn);
    const stream = { signalledFrom: from.host, viaTrunk, ownNumber, asterisk: isAsterisk(request) };
    const media = { address: this.#advertised, port: socket.address().port };
    const answer = (headers: Header[]) => accept(media, headers, viaTrunk ? credentialsOf(trunk) : undefined);

    const reservation = await admission.reserve(offer);
    if (reservation.kind === 'dial' && numberIn(reservation.number))
      return this.#overflow(answer([]), socket, stream, reservation.number);
    const claim = reservation.kind === 'seat' ? await admission.claim(reservation) : undefined;
    const named: Header[] = reservation.kind === 'seat' ? [['Trunkline-Call-Id', reservation.call.id]] : [];
    this.#connect(claim, claim && answer(named), socket, stream);
    if (!claim) refuse(reservation.kind === 'seat' ? { status: 486 } : replyFor(reservation));
  }

  /** Twilio follows no redirect to a telephone number, so the call is answered and transferred, with no agent. */
  #overflow(call: SipCall | undefined, socket: Socket, stream: Omit<SipStreamInfo, 'ssrc'>, number: string): void {
    if (!call) {
      socket.close();
      return;
    }
    const link = new SipLink(call, { ...stream, ssrc: 0 }, this.#transfers, socket);
    const close = () => link.close();
    link.setListener({ changed() {}, signal() {}, transferFailed: close, ended: close });
    link.transfer(number);
  }

  async #dial(info: CallInfo, signal: AbortSignal): Promise<DialOutcome> {
    const { trunk, codecs } = this.#settings;
    const uri = uriFor(info.to, trunk?.url);
    if (!uri) return failed(trunk ? 'That is neither a number nor a SIP address' : 'Numbers need gateways.sip.trunk');
    const headers = headersFor(info);
    if (headers.some(([, value]) => /\p{Cc}/u.test(value))) return failed('An X- parameter must be one line of text');
    const socket = await this.#ports.bind();
    if (!socket) return failed(NO_PORT);

    const destination = this.#destinationOf(uri, info.from);
    const media = { address: this.#advertised, port: socket.address().port, codecs };
    const { call, response, from } = await this.#agent.dial({ ...destination, media, headers, signal });
    const claim = call && (await this.#admission.claim({ call: { ...info, startedAt: Date.now() }, begun: false }));
    const viaTrunk = isAtTrunk(uri, trunk);
    const stream = { signalledFrom: from?.host, viaTrunk, ownNumber: info.from, asterisk: isAsterisk(response) };
    if (this.#connect(claim, call, socket, stream)) return { outcome: 'answered' };
    if (call) return failed('The call ended as it was answered');
    return { outcome: OUTCOMES[response.status] ?? 'failed', detail: `${response.status} ${response.reason}` };
  }

  /** Hands the call to the node, or releases everything if the claim or the SIP call is missing. */
  #connect(
    claim: ClaimedCall | undefined,
    call: SipCall | undefined,
    socket: Socket,
    stream: Omit<SipStreamInfo, 'ssrc'>,
  ): boolean {
    if (!claim || !call || call.over) {
      claim?.abandon();
      void call?.hangUp();
      socket.close();
      return false;
    }
    const link = new SipLink(call, { ...stream, ssrc: randomInt(2 ** 32) }, this.#transfers, socket);
    link.setListener(claim.connect(link));
    return true;
  }

  #destinationOf(uri: string, from: string): Destination {
    return sipDestinationOf(uri, from, this.#settings.trunk, this.address);
  }
}
