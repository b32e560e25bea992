import type { CallOffer, GatewayControl, WebhookAnswer } from '../gateway.ts';
import type { Gate } from './gate.ts';
import { type Fields, faultReply, formOf, offerOf, plainReply, queryOf } from './webhook.ts';

export interface Dialplan {
  /** What the dialplan needs in order to connect to `streamUrl`: where, and in what format. */
  connection(streamUrl: string): readonly [string, string];
}

/** For a gateway whose set-up names its own fields: `from`, `to`, `agent`, and any parameters. */
export function offerIn({ from, to, ...own }: Fields): CallOffer {
  return { ...offerOf(from, to, own), agent: own.agent || undefined };
}

/** A dialplan cuts text at a bar more easily than it reads JSON. */
function wordsFor(answer: WebhookAnswer, { connection }: Dialplan): readonly string[] {
  switch (answer.kind) {
    case 'stream':
      return ['connect', ...connection(answer.url), answer.resumeUrl];
    case 'redirect':
      return ['ask', answer.url];
    case 'dial':
      return ['transfer', answer.number];
    case 'hang_up':
      return ['hangup'];
    case 'refuse':
      return ['busy'];
  }
}

/** For a PBX. Its dialplan either asks what to do before each connection, or just connects. */
export function dialplanControl(gate: Gate, dialplan: Dialplan): GatewayControl {
  return {
    secret: gate.secret,
    reconnects: true,
    readWebhook(webhook, resuming) {
      const authentic = resuming ? gate.allowsSource(webhook) : gate.admits(webhook);
      return authentic ? offerIn({ ...queryOf(webhook.url), ...formOf(webhook) }) : undefined;
    },
    allowsStream: gate.admits,
    readUpgrade: (upgrade) => (gate.admits(upgrade) ? offerIn(queryOf(upgrade.url)) : undefined),
    reply: (answer) =>
      answer.kind === 'refuse' && (answer.why === 'unauthorised' || answer.why === 'no_such_agent')
        ? faultReply(answer.why, gate.settings)
        : plainReply(200, wordsFor(answer, dialplan).join('|')),
  };
}
