// baresip's calls to a server, printed as JSON. Run in a network of its own: see sip-baresip.test.ts.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { pcm16, silence, writeWav } from '@trunkline/audio';
import { ROOT } from '../cluster.ts';
import { recording } from '../recordings.ts';
import { spoken, startRig, withCleanUp } from '../rig.ts';
import { until } from '../until.ts';
import { startBaresip, startCapture, startKamailio } from './programs.ts';

const PROXY = /```kamailio\n(.*?)```/s
  .exec(readFileSync(join(ROOT, 'docs/gateways/sip.md'), 'utf8'))[1]
  .replace('10.0.0.1:5060', '127.0.0.1:5070')
  .replace('203.0.113.0/24', '127.0.0.0/24')
  .replace('/etc/kamailio/', '');

const REGISTRAR = `#!KAMAILIO
listen=127.0.0.1:5080
auto_aliases=no
${['tm', 'sl', 'rr', 'pv', 'textops', 'siputils', 'auth', 'usrloc', 'registrar'].map((name) => `loadmodule "${name}.so"`).join('\n')}
modparam("auth", "algorithm", "SHA-256")
request_route {
  if (has_totag() && loose_route()) { t_relay(); exit; }
  if (is_method("ACK")) exit;
  if ($fU != "phone" && !pv_auth_check("trunk", "a trunk secret", "0", "0")) { auth_challenge("trunk", "1"); exit; }
  if (is_method("REGISTER")) { save("location"); exit; }
  record_route();
  if (!lookup("location")) $ru = "sip:phone@127.0.0.1:5200";
  t_relay();
}
`;

function saying(prompt, sampleRate) {
  const format = pcm16(sampleRate);
  return writeWav(format, Buffer.concat([silence(format, 3000), recording(prompt, format), silence(format, 90_000)]));
}

await withCleanUp(async (keep) => {
  const own = (program) => {
    process.on('exit', (code) => code !== 0 && console.error(program.output ?? ''));
    return keep(program);
  };
  process.setMaxListeners(0);
  const capture = own(await startCapture('port 5060 or udp portrange 10000-10099'));
  own(await startKamailio(REGISTRAR));
  const trunk = { url: 'sip:127.0.0.1:5080', username: 'line', password: 'a trunk secret', register: true };
  const agent = {
    greeting: 'Good morning.',
    stt: { provider: 'local' },
    transfers: { desk: 'sip:phone@127.0.0.1:5210' },
    routes: { desk: { pattern: 'thank', say: 'Hold on.', transfer: 'desk' } },
  };
  const gateways = { sip: { rtpPorts: { min: 10_000, max: 10_099 }, trunk } };
  const config = { gateways, agent, inference: { maxCalls: 10 }, maxLoopLagMs: 60_000 };
  const { cluster } = await startRig(own, { config, script: { reply: () => 'That is a fine thing to say.' } });
  await until(() => cluster.output.includes('Registered with'));
  // Nothing listens on the second node's port, so one call in two must fail over.
  own(await startKamailio(PROXY, { 'dispatcher.list': '1 sip:127.0.0.1:5060\n1 sip:127.0.0.1:5062\n' }));

  const desk = own(await startBaresip({ port: 5210, codec: 'PCMU', wav: saying('hello-world', 8000) }));
  const calls = {
    direct: { codec: 'PCMU', uri: 'sip:1@127.0.0.1' },
    tcp: { codec: 'PCMA', uri: 'sip:2@127.0.0.1;transport=tcp' },
    proxied: { codec: 'G722/16000', uri: 'sip:3@127.0.0.1:5070', wav: saying('hello-world', 16_000) },
    registered: { codec: 'PCMU', uri: 'sip:line@127.0.0.1:5080' },
    transferred: { codec: 'PCMU', uri: 'sip:5@127.0.0.1:5070', wav: saying('auth-thankyou', 8000) },
  };
  const results = await Promise.all(
    Object.entries(calls).map(async ([name, call], index) => {
      const phone = own(await startBaresip({ port: 5100 + 10 * index, wav: saying('hello-world', 8000), ...call }));
      const called = /^sip:(\w+)@/.exec(call.uri)[1];
      let id;
      await until(async () => (id = (await cluster.get('/v1/calls')).find(({ to }) => to === called)?.id));
      await until(async () => spoken(await cluster.get(`/v1/calls/${id}`), 'agent_said').length === 2, 60_000);
      if (name === 'transferred') await until(() => desk.output.includes('Call established'));
      if (name === 'proxied') await cluster.request('DELETE', `/v1/calls/${id}`);
      if (name === 'proxied' || name === 'transferred') await until(() => phone.output.includes('terminated'));
      const heard = await phone.heard();
      const record = await cluster.record(id);
      return [name, { heard, said: spoken(record, 'caller_said'), endReason: record.endReason }];
    }),
  );
  await cluster.request('POST', '/v1/drain');
  const exitCode = await cluster.exited;

  const fields = ['_ws.malformed', '_ws.expert.message', 'sip.Method', 'sip.Status-Code', 'rtp.p_type'];
  const ours = '(sip || rtp || _ws.malformed) && (udp.srcport in {5060, 10000..10099} || tcp.srcport == 5060)';
  const packets = await capture.read(ours, fields);
  const kinds = new Set(packets.map((packet) => packet.join(' ').trim()));
  const complaints = cluster.logs.filter(({ level }) => level >= 40);
  console.log(JSON.stringify({ calls: Object.fromEntries(results), packets: [...kinds].sort(), complaints, exitCode }));
})();
