import type { CodecName } from '@trunkline/sip';
import { type Command, InvalidArgumentError, Option } from 'commander';
import { type ServerOptions, withServerOptions } from '../admin-client.ts';

export interface TargetOptions extends ServerOptions {
  readonly agent?: string | undefined;
  readonly authToken?: string | undefined;
  readonly sip?: boolean | undefined;
  readonly codec?: CodecName | undefined;
  readonly sipUser?: string | undefined;
  readonly sipPassword?: string | undefined;
}

function parseUrl(text: string): string {
  if (text.startsWith('sip:') || (URL.canParse(text) && /^(http|ws)s?:\/\//.test(text))) return text;
  throw new InvalidArgumentError('Expected a URL that starts with http://, https://, ws://, wss:// or sip:.');
}

/** For a command that places calls. */
export function withTargetOptions(command: Command): Command {
  return withServerOptions(command)
    .argument('[url]', "any bot's Twilio webhook, stream or SIP address; default: the running server's", parseUrl)
    .option('--agent <name>', 'the agent to call')
    .addOption(new Option('--auth-token <token>', 'signs the requests to [url]').env('TWILIO_AUTH_TOKEN'))
    .option('--sip', 'call the server over SIP and RTP')
    .addOption(new Option('--codec <name>', 'the codec of SIP calls (default: PCMU)').choices(['PCMU', 'PCMA', 'G722']))
    .option('--sip-user <name>', "answers a SIP address's challenge")
    .addOption(new Option('--sip-password <password>', "that user's password").env('SIP_PASSWORD'));
}

export function wholeNumber(min: number, max: number): (text: string) => number {
  return (text) => {
    if (/^\d+$/.test(text) && Number(text) >= min && Number(text) <= max) return Number(text);
    throw new InvalidArgumentError(`Expected a whole number from ${min} to ${max}.`);
  };
}
