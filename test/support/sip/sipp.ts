import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { rmSync } from 'node:fs';
import { makeFolder } from '../cluster.ts';
import { freePort } from '../ports.ts';

const sdp = (direction) => `Content-Type: application/sdp
Content-Length: [len]

v=0
o=- 1 [cseq] IN IP4 [local_ip]
s=-
c=IN IP4 [media_ip]
t=0 0
m=audio [media_port] RTP/AVP 0 101
a=rtpmap:101 telephone-event/8000
a=${direction}
`;
const NO_BODY = 'Content-Length: 0\n';

const message = (attributes, lines) => `<send ${attributes}><![CDATA[\n${lines.filter(Boolean).join('\n')}\n]]></send>`;

/** The steps of a SIPp scenario. */
export const step = {
  /** `name` ties responses to their request, so that a late copy of one is not taken for another's. */
  request(
    method,
    sequence,
    { inDialog = true, headers = [], direction, body, name = `t${sequence}`, branch = '[branch]' } = {},
  ) {
    return message(method === 'ACK' ? `ack_txn="${name}"` : `retrans="500" start_txn="${name}"`, [
      `${method} sip:[service]@[remote_ip]:[remote_port] SIP/2.0`,
      `Via: SIP/2.0/[transport] [local_ip]:[local_port];branch=${branch}`,
      'From: "Front desk" <sip:+12025550100@[local_ip]>;tag=[pid]x[call_number]',
      `To: <sip:[service]@[remote_ip]>${inDialog ? '[peer_tag_param]' : ''}`,
      'Call-ID: [call_id]',
      `CSeq: ${sequence} ${method}`,
      'Contact: <sip:sipp@[local_ip]:[local_port];transport=[transport]>',
      'Max-Forwards: 70',
      ...headers,
      direction ? sdp(direction) : body ? `Content-Length: [len]\n\n${body}\n` : NO_BODY,
    ]);
  },
  /** The call fails unless the message matches `pattern`. */
  expect(what, { sequence, pattern, attributes = '' } = {}) {
    const kind = typeof what === 'number' ? `response="${what}" response_txn="t${sequence}"` : `request="${what}"`;
    const escaped = pattern?.replaceAll('<', '&lt;').replaceAll('>', '&gt;');
    const check = pattern
      ? `<action><ereg regexp="${escaped}" search_in="msg" check_it="true" assign_to="found"/></action>`
      : '';
    return `<recv ${kind} ${attributes}>${check}</recv>`;
  },
  respond(status) {
    return message('', [
      `SIP/2.0 ${status}`,
      ...['Via', 'From', 'To', 'Call-ID', 'CSeq'].map((name) => `[last_${name}:]`),
      NO_BODY,
    ]);
  },
  pause: (ms) => `<pause milliseconds="${ms}"/>`,
  /** An INVITE, its 200 and the ACK. */
  invite(sequence, { pattern, direction = 'sendrecv', ...options } = {}) {
    return [
      step.request('INVITE', sequence, { direction, ...options }),
      step.expect(100, { sequence, attributes: 'optional="true"' }),
      step.expect(200, { sequence, pattern }),
      step.request('ACK', sequence),
    ];
  },
  bye: (sequence) => [step.request('BYE', sequence), step.expect(200, { sequence })],
};

/** Runs SIPp on loopback, with `steps` or else its own basic caller. Resolves to its counts of calls. */
export async function runSipp(address, steps, args) {
  const body = steps?.flat().join('\n') ?? '';
  const references = body.includes('"found"') ? '<Reference variables="found"/>' : '';
  const folder = makeFolder({
    'scenario.xml': `<?xml version="1.0"?>\n<scenario name="test">\n${body}\n${references}</scenario>\n`,
  });
  const loopback = ['-i', '127.0.0.1', '-bind_local', '-ci', '127.0.0.1', '-mi', '127.0.0.1'];
  const ports = ['-p', await freePort(), '-cp', await freePort(), '-mp', await freePort()];
  const scenario = steps ? ['-sf', 'scenario.xml'] : ['-sn', 'uac'];
  const all = [
    address.replace('sip:', ''),
    ...scenario,
    ...loopback,
    ...ports,
    '-nostdin',
    '-timeout',
    '100s',
    ...args,
  ];
  const child = spawn('sipp', all.map(String), { cwd: folder });
  let output = '';
  for (const stream of [child.stdout, child.stderr]) stream.on('data', (data) => (output += data));
  const [code] = await once(child, 'close');
  rmSync(folder, { recursive: true });
  const count = (label) => Number(new RegExp(`${label} call +\\|.*\\| +(\\d+)`).exec(output)?.[1]);
  return { successful: count('Successful'), failed: count('Failed'), ...(code !== 0 && { output }) };
}
