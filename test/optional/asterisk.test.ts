// Needs an `asterisk` with chan_websocket on the PATH. Debian has none.
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { connect, createServer } from 'node:net';
import { join } from 'node:path';
import { silence, TELEPHONE } from '@trunkline/audio';
import { syntheticSpeech } from '@trunkline/simulator';
import { startAsterisk } from '../support/asterisk.ts';
import { ROOT } from '../support/cluster.ts';
import { spoken, startRig, withCleanUp } from '../support/rig.ts';
import { until } from '../support/until.ts';
import { SECRET } from '../support/ways-in.ts';

const agent = {
  transfers: { desk: '+12025550142' },
  routes: {
    desk: { key: 2, say: 'One moment.', transfer: 'desk' },
    bye: { key: 1, say: 'Goodbye.', hangUp: true },
  },
};

/** Stands for the network between Asterisk and the server. */
async function startRelay({ publicUrl }) {
  const sockets = [];
  const server = createServer((near) => {
    const far = connect(Number(new URL(publicUrl).port), '127.0.0.1');
    for (const socket of [near, far]) sockets.push(socket.setNoDelay().on('error', () => {}));
    near.pipe(far).pipe(near);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const cut = () => sockets.splice(0).map((socket) => socket.destroy());
  return { host: `127.0.0.1:${server.address().port}`, cut, close: () => server.close() && cut() };
}

/** The manual's own files, and a caller who speaks every few seconds until the test sets KEY, and then presses it. */
function filesFor({ host }) {
  const manual = readFileSync(join(ROOT, 'docs/reference/gateways/asterisk.md'), 'utf8')
    .replaceAll('10.0.0.11:8080', host)
    .replaceAll('PASSWORD', SECRET);
  const blocks = (language) =>
    [...manual.matchAll(new RegExp(`\`\`\`${language}\n([^]*?)\`\`\``, 'g'))].map(([, block]) => block).join('\n');
  const quiet = silence(TELEPHONE, 3000);
  return (folder) => ({
    'question.ulaw': Buffer.concat([...syntheticSpeech(600).frames.map(({ audio }) => audio), quiet]),
    'quiet.ulaw': quiet,
    'websocket_client.conf': blocks('ini'),
    'extensions.conf': `${blocks('asterisk')}
[from]
exten => _[a-z].,1,Set(CALLERID(num)=+12025550100)
 same => n,Goto(\${EXTEN},500,1)
[caller]
exten => s,1,Playback(${folder}/question)
 same => n,GotoIf($["\${KEY}" = ""]?1)
 same => n,SendDTMF(\${KEY})
 same => n(wait),Playback(${folder}/quiet)
 same => n,Goto(wait)
[outbound]
exten => _+X.,1,Verbose(0,Transferred to \${EXTEN})
`,
  });
}

test.concurrent.each([8000, 16_000])("at %i Hz, the real Asterisk runs the manual's dialplans", (sampleRate) =>
  withCleanUp(async (own) => {
    const gateways = { asterisk: { password: SECRET, sampleRate } };
    const { cluster } = await startRig(own, { config: { gateways, agent } });
    const relay = own(await startRelay(cluster));
    const asterisk = own(await startAsterisk(filesFor(relay)));
    const answers = async (id) =>
      spoken(await cluster.get(`/v1/calls/${id}`), 'agent_said').filter((text) => text === 'Certainly.').length;
    async function call(context) {
      await asterisk.command('dialplan set global KEY ""');
      await asterisk.command(`channel originate Local/${context}@from/n extension s@caller`);
      const { id } = await until(async () => (await cluster.get('/v1/calls'))[0]);
      await until(() => answers(id));
      return id;
    }
    async function survives(id, cause, disturb) {
      await disturb();
      await until(async () => (await cluster.get(`/v1/calls/${id}`)).events.some((event) => event.cause === cause));
      const before = await answers(id);
      await until(async () => (await answers(id)) > before);
    }

    const id = await call('trunkline');
    await cluster.untilSpare();
    await survives(id, 'crash', async () => process.kill((await cluster.get('/v1/workers'))[0].pid, 'SIGKILL'));
    await survives(id, 'reconnect', relay.cut);
    await asterisk.command('dialplan set global KEY 2');
    await until(() => asterisk.log().includes('Transferred to +12025550142'));
    expect(await cluster.record(id)).toMatchObject({ from: '+12025550100', to: '500', endReason: 'transferred' });

    const second = await call(sampleRate === 8000 ? 'simple' : 'trunkline');
    await asterisk.command(sampleRate === 8000 ? 'channel request hangup all' : 'dialplan set global KEY 1');
    expect((await cluster.record(second)).endReason).toBe(sampleRate === 8000 ? 'caller_hung_up' : 'agent_hung_up');
    await until(async () => (await asterisk.command('core show channels count')).stdout.startsWith('0 active'));
  })(),
);
