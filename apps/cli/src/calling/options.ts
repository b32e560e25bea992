import { type Command, InvalidArgumentError, Option } from 'commander';
import { type ServerOptions, withServerOptions } from '../admin-client.ts';

export interface TargetOptions extends ServerOptions {
  readonly agent?: string | undefined;
  readonly authToken?: string | undefined;
}

function parseUrl(text: string): string {
  if (URL.canParse(text) && /^(http|ws)s?:\/\//.test(text)) return text;
  throw new InvalidArgumentError('Expected a URL that starts with http://, https://, ws:// or wss://.');
}

/** For a command that places calls. */
export function withTargetOptions(command: Command): Command {
  return withServerOptions(command)
    .argument('[url]', "any bot's Twilio webhook or stream; default: the running server's", parseUrl)
    .option('--agent <name>', 'the agent to call')
    .addOption(new Option('--auth-token <token>', 'signs the requests to [url]').env('TWILIO_AUTH_TOKEN'));
}

export function wholeNumber(min: number, max: number): (text: string) => number {
  return (text) => {
    if (/^\d+$/.test(text) && Number(text) >= min && Number(text) <= max) return Number(text);
    throw new InvalidArgumentError(`Expected a whole number from ${min} to ${max}.`);
  };
}
