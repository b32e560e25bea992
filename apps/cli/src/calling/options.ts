import type { GatewayName } from '@trunkline/simulator';
import type { CodecName } from '@trunkline/sip';
import { type Command, InvalidArgumentError, Option } from 'commander';
import { type ServerOptions, withServerOptions } from '../admin-client.ts';

export type Way = GatewayName | 'sip' | 'audiosocket';

const WAYS: readonly Way[] = [
  'twilio',
  'telnyx',
  'plivo',
  'vonage',
  'exotel',
  'jambonz',
  'asterisk',
  'freeswitch',
  'sip',
  'audiosocket',
];

export interface TargetOptions extends ServerOptions {
  readonly gateway?: Way | undefined;
  readonly agent?: string | undefined;
  readonly authToken?: string | undefined;
  readonly codec?: CodecName | undefined;
  readonly sipUser?: string | undefined;
  readonly sipPassword?: string | undefined;
}

function parseUrl(text: string): string {
  if (text.startsWith('sip:') || (URL.canParse(text) && /^(https?|wss?|tcp):\/\//.test(text))) return text;
  throw new InvalidArgumentError('Expected a URL that starts with http://, https://, ws://, wss://, tcp:// or sip:.');
}

/** For a command that places calls. */
export function withTargetOptions(command: Command): Command {
  return withServerOptions(command)
    .argument('[url]', "any bot's webhook, stream, SIP or AudioSocket address; default: the running server's", parseUrl)
    .option('--agent <name>', 'the agent to call')
    .addOption(
      new Option('--gateway <name>', 'the gateway to act as (default: twilio, or one that is on)').choices(WAYS),
    )
    .option(
      '--auth-token <token>',
      "the gateway's secret or password, for [url] (default for twilio: TWILIO_AUTH_TOKEN)",
    )
    .addOption(new Option('--sip', 'short for --gateway sip').implies({ gateway: 'sip' }))
    .addOption(
      new Option('--codec <name>', 'the codec of SIP calls (default: PCMU)')
        .choices(['PCMU', 'PCMA', 'G722'])
        .implies({ gateway: 'sip' }),
    )
    .option('--sip-user <name>', "answers a SIP address's challenge")
    .addOption(new Option('--sip-password <password>', "that user's password").env('SIP_PASSWORD'));
}

export function wholeNumber(min: number, max: number): (text: string) => number {
  return (text) => {
    if (/^\d+$/.test(text) && Number(text) >= min && Number(text) <= max) return Number(text);
    throw new InvalidArgumentError(`Expected a whole number from ${min} to ${max}.`);
  };
}
