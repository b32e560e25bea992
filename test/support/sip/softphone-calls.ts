// baresip's calls to a server, printed as JSON. Run in a network of its own: see sip-baresip.test.ts.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { dtmfTones, pcm16, silence, writeWav } from '@trunkline/audio';
import { ROOT } from '../cluster.ts';
import { recording } from '../recordings.ts';
import { spoken, startRig, withCleanUp } from '../rig.ts';
import { until } from '../until.ts';
import { KEYPAD_AGENT, untilCollected } from './keypad-agent.ts';
import { startBaresip, startCapture, startKamailio } from './programs.ts';

const PROXY = /```kamailio\n(.*?)```/s
  .exec(readFileSync(join(ROOT, 'docs/reference/gateways/sip.md'), 'utf8'))[1]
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

/** The opening pause lets the greeting end, even while ten phones start at once. */
function saying(prompt, sampleRate, times = 1) {
  const format = pcm16(sampleRate);
  const attempts = Array(times).fill([silence(format, 6000), recording(prompt, format)]);
  return writeWav(format, Buffer.concat([...attempts.flat(), silence(format, 90_000)]));
}

/** A phone that stalls in the middle of a word is misheard, so the caller says it again, as a person would. */
const sayingHello = (sampleRate) => saying('hello-world', sampleRate, 3);
const isHello = (text) => /^hello,? world/i.test(text);

await withCleanUp(async (keep) => {
  const own = (program) => {
    process.on('exit', (code) => code !== 0 && console.error(program.output ?? ''));
    return keep(program);
  };
  process.setMaxListeners(0);
  const capture = own(await startCapture('port 5060 or udp portrange 10000-30000'));
  own(await startKamailio(REGISTRAR));
  const trunk = { url: 'sip:127.0.0.1:5080', username: 'line', password: 'a trunk secret', register: true };
  const agent = {
    greeting: 'Good morning.',
    stt: { provider: 'local' },
    transfers: { desk: 'sip:phone@127.0.0.1:5210', manager: 'sip:phone@127.0.0.1:5220' },
    routes: {
      desk: { pattern: 'thank', say: 'Hold on.', transfer: 'desk' },
      manager: { pattern: 'phone|system', transfer: 'manager', briefing: 'A complaint.' },
    },
  };
  const gateways = { sip: { rtpPorts: { min: 10_000, max: 10_099 }, trunk } };
  const config = {
    gateways,
    agent,
    outbound: { allow: ['+1202*'] },
    inference: { maxCalls: 10 },
  };
  const { cluster } = await startRig(own, {
    config,
    code: KEYPAD_AGENT,
    script: { reply: () => 'That is a fine thing to say.' },
  });
  await until(() => cluster.output.includes('Registered with'));
  // Nothing listens on the second node's port, so one call in two must fail over.
  own(await startKamailio(PROXY, { 'dispatcher.list': '1 sip:127.0.0.1:5060\n1 sip:127.0.0.1:5062\n' }));

  const [hello, helloOnce] = [sayingHello(8000), saying('hello-world', 8000)];
  const [callee, desk, manager] = await Promise.all(
    [5200, 5210, 5220].map((port) =>
      startBaresip({ port, codec: 'PCMU,PCMA', wav: port === 5200 ? hello : helloOnce }).then(own),
    ),
  );
  const phones = [];
  const dial = async (uri, options) =>
    own(await startBaresip({ port: 5300 + 10 * phones.push(uri), codec: 'PCMU', wav: hello, uri, ...options }));
  const untilOutput = (phone, text) => until(() => phone.output.includes(text), 60_000);
  const untilAnswered = (id) =>
    until(async () => {
      const call = await cluster.get(`/v1/calls/${id}`);
      const said = spoken(call, 'caller_said');
      return spoken(call, 'agent_said').length >= 2 && (said.some(isHello) || said.length >= 3);
    }, 60_000);

  async function converse(called, phone, afterwards = untilAnswered) {
    let id;
    await until(async () => (id = (await cluster.get('/v1/calls')).find(({ to }) => to === called)?.id));
    await afterwards(id);
    const heard = await phone.heard();
    const record = await cluster.record(id);
    return { heard, said: spoken(record, 'caller_said'), endReason: record.endReason };
  }

  let bridged;
  const calls = {
    direct: async () => converse('1', await dial('sip:1@127.0.0.1')),
    tcp: async () => converse('2', await dial('sip:2@127.0.0.1;transport=tcp', { codec: 'PCMA' })),
    async proxied() {
      const phone = await dial('sip:3@127.0.0.1:5070', { codec: 'G722/16000', wav: sayingHello(16_000) });
      return converse('3', phone, async (id) => {
        await untilAnswered(id);
        await cluster.request('DELETE', `/v1/calls/${id}`);
        await untilOutput(phone, 'terminated');
      });
    },
    registered: async () => converse('line', await dial('sip:line@127.0.0.1:5080')),
    async dialled() {
      await cluster.request('POST', '/v1/calls', { to: '+12025550142' });
      return converse('+12025550142', callee);
    },
    async cold() {
      const phone = await dial('sip:5@127.0.0.1:5070', { wav: saying('auth-thankyou', 8000) });
      return converse('5', phone, () => untilOutput(desk, 'Call established'));
    },
    async warm() {
      bridged = await dial('sip:6@127.0.0.1:5070', { codec: 'PCMA', wav: saying('tt-weasels', 8000) });
      const result = await converse('6', bridged, async (id) => {
        await untilOutput(manager, 'incoming rtp');
        manager.press('1');
        await cluster.record(id);
        await until(() => [bridged, manager].every(({ output }) => output.match(/stream: update/g).length > 1));
        await sleep(1000);
      });
      await untilOutput(manager, 'terminated');
      return result;
    },
  };
  const results = await Promise.all(Object.entries(calls).map(async ([name, place]) => [name, await place()]));

  /** Resolves to what the agent made of 9, 11423 and #, which the phone presses unless they are in its audio. */
  async function key(called, options) {
    const phone = await dial(`sip:${called}@127.0.0.1`, {
      wav: writeWav(pcm16(8000), silence(pcm16(8000), 90_000)),
      ...options,
    });
    const { id } = await until(async () => (await cluster.get('/v1/calls')).find(({ to }) => to === called));
    await untilOutput(phone, 'incoming rtp');
    for (const digit of options.wav ? '' : '911423#') {
      phone.press(digit);
      await sleep(400);
    }
    return untilCollected(cluster, id).finally(phone.stop);
  }
  const wide = pcm16(16_000);
  const tones = writeWav(wide, Buffer.concat([dtmfTones('W9W11423#', wide), silence(wide, 90_000)]));
  const keys = await Promise.all([
    key('7', {}),
    key('8', { dtmfMode: 'info' }),
    key('9', { codec: 'G722/16000', wav: tones }),
  ]);
  await cluster.request('POST', '/v1/drain');
  const exitCode = await cluster.exited;

  const fields = ['_ws.malformed', '_ws.expert.message', 'sip.Method', 'sip.Status-Code', 'rtp.p_type'];
  const ours = '(sip || rtp || _ws.malformed) && (udp.srcport in {5060, 10000..10099} || tcp.srcport == 5060)';
  const packets = [...new Set((await capture.read(ours, fields)).map((packet) => packet.join(' ').trim()))];
  const between = [bridged, manager].map(({ rtpPorts }) => `udp.port in ${rtpPorts}`).join(' && ');
  const bridgeEnds = new Set((await capture.read(`${between} && udp.length == 180`, ['udp.srcport'])).flat()).size;
  const complaints = cluster.logs.filter(({ level }) => level >= 40);
  console.log(JSON.stringify({ calls: Object.fromEntries(results), keys, packets, bridgeEnds, complaints, exitCode }));
})();
