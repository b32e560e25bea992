import { spawn } from 'node:child_process';
import { createSocket } from 'node:dgram';
import { once } from 'node:events';
import { readdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { decode, readWav } from '@trunkline/audio';
import { makeFolder } from '../cluster.ts';
import { until } from '../until.ts';

/** Runs a program in a folder that holds `files`, until its output shows `readyText`. */
async function start(command, args, files, readyText) {
  const folder = makeFolder(files);
  const child = spawn(command, args(folder), { cwd: folder, env: { ...process.env, HOME: folder } });
  const exited = once(child, 'exit');
  const program = { folder, input: child.stdin, exited, output: '', stop: () => Promise.all([exited, child.kill()]) };
  for (const stream of [child.stdout, child.stderr]) stream.on('data', (data) => (program.output += data));
  await until(() => program.output.includes(readyText) || child.exitCode !== null);
  if (!program.output.includes(readyText)) throw new Error(`${command} did not start:\n${program.output}`);
  return Object.assign(program, { close: () => program.stop().then(() => rmSync(folder, { recursive: true })) });
}

export function startKamailio(config, files = {}) {
  const args = (folder) => ['-f', 'kamailio.cfg', '-DD', '-E', '-n', '1', '-N', '1', '-w', folder, '-Y', folder];
  // By default Kamailio waits a minute for a child that does not exit.
  const quick = config.replace('#!KAMAILIO\n', '$&exit_timeout=1\n');
  return start('/usr/sbin/kamailio', args, { 'kamailio.cfg': quick, ...files }, 'Listening on');
}

/** The spans of a recording that are louder than silence, in seconds. */
function soundsIn(file) {
  const { format, audio } = readWav(readFileSync(file));
  const samples = decode(format, audio);
  const spans = [];
  for (const [index, sample] of samples.entries()) {
    if (Math.abs(sample) < 0.05) continue;
    const at = index / format.sampleRate;
    if (at - (spans.at(-1)?.to ?? -1) > 0.4) spans.push({ from: at });
    spans.at(-1).to = at;
  }
  return spans.map(({ from, to }) => to - from);
}

/**
 * A softphone that plays `wav` into a call and records what it hears. It dials `uri`, or else answers.
 * With `tls` it demands SRTP, and takes TLS on the port after `port`.
 */
export async function startBaresip({ port, codec, wav, uri, dtmfMode = 'rtpevent', tls }) {
  const modules = ['g711', 'g722', 'aufile', 'aubridge', 'sndfile', 'cons', 'account'].map(
    (name) => `module ${name}.so`,
  );
  const config = [
    `sip_listen 127.0.0.1:${port}`,
    'net_interface 127.0.0.1',
    'dns_server 127.0.0.1:53',
    `cons_listen 127.0.0.1:${port + 5}`,
    `rtp_ports ${5 * port}-${5 * port + 49}`,
    'module_path /usr/lib/baresip/modules',
    'audio_source aufile,in.wav',
    'audio_player aubridge,nowhere',
    'audio_alert aubridge,nowhere',
    ...(tls ? ['sip_certificate bundle.pem', `sip_cafile ${tls.caFile}`, 'module srtp.so'] : []),
    ...modules,
    'module_app menu.so',
  ];
  const accounts = `<sip:phone@127.0.0.1:${tls ? `${port + 1};transport=tls` : port}>;regint=0;answermode=auto;audio_codecs=${codec};dtmfmode=${dtmfMode}`;
  const files = {
    config: `${config.join('\n')}\n`,
    accounts: `${accounts}${tls ? ';mediaenc=srtp-mand' : ''}\n`,
    'in.wav': wav,
    'bundle.pem': tls?.bundle ?? '',
  };
  const args = (folder) => ['-4', '-f', folder, '-p', folder, ...(uri ? ['-e', `/dial ${uri}`] : [])];
  const phone = await start('stdbuf', (folder) => ['-oL', 'baresip', ...args(folder)], files, 'baresip is ready');
  return Object.assign(phone, {
    hangUp: phone.stop,
    rtpPorts: `{${5 * port}..${5 * port + 49}}`,
    press(key) {
      const socket = createSocket('udp4').bind(0, '127.0.0.1');
      socket.send(key, port + 5, '127.0.0.1', () => socket.close());
    },
    /** Hangs up. Resolves to how long each stretch of sound lasted, in seconds. */
    async heard() {
      await phone.stop();
      const recordings = readdirSync(phone.folder).filter((name) => name.endsWith('-dec.wav'));
      return recordings.sort().flatMap((name) => soundsIn(join(phone.folder, name)));
    },
  });
}

/** linphone with TLS and mandatory SRTP, otherwise as `startBaresip`. It registers as `user` if given a `registrar`. */
export async function startLinphone({ port, wav, uri, tls, user = 'phone', registrar }) {
  const account = `[proxy_0]
reg_proxy=<sip:${registrar};transport=tls>
reg_identity=sip:${user}@127.0.0.1
reg_sendregister=1
`;
  const linphonerc = `[sip]
sip_port=0
sip_tcp_port=0
sip_tls_port=${port + 1}
use_ipv6=0
contact=sip:${user}@127.0.0.1
root_ca=${tls.caFile}
client_cert_chain=bundle.pem
client_cert_key=bundle.pem
verify_server_certs=1
verify_server_cn=1
media_encryption=srtp
media_encryption_mandatory=1
default_proxy=${registrar ? 0 : -1}
[rtp]
audio_rtp_port=${5 * port}
[sound]
echocancellation=0
${registrar ? account : ''}`;
  const files = { linphonerc, 'in.wav': wav, 'bundle.pem': tls.bundle, '.local/share/linphone/.keep': '' };
  const phone = await start('stdbuf', () => ['-oL', 'linphonec', '-c', 'linphonerc', '-a'], files, 'linphonec>');
  const type = (line) => phone.input.write(`${line}\n`);
  for (const line of ['soundcard use files', 'play in.wav', 'record out.wav']) type(line);
  await until(() => phone.output.includes('wav files'));
  if (registrar) await until(() => type('status register') && phone.output.includes('registered, identity'));
  if (uri) type(`call ${uri}`);
  return Object.assign(phone, {
    hangUp: () => type('terminate'),
    async heard() {
      type('quit');
      await phone.exited;
      return soundsIn(join(phone.folder, 'out.wav'));
    },
  });
}

/** Captures the loopback packets that `filter` names. */
export async function startCapture(filter) {
  const args = () => ['-i', 'lo', '-f', filter, '-B', '64', '-q', '-w', 'capture.pcapng'];
  const capture = await start('dumpcap', args, {}, 'File: ');
  return Object.assign(capture, {
    /** Stops. Resolves to the fields of each packet that tshark finds to match `display`. */
    async read(display, fields) {
      await capture.stop();
      const asked = [
        '-n',
        '-r',
        'capture.pcapng',

        '-Y',
        display,
        '-T',
        'fields',
        ...fields.flatMap((f) => ['-e', f]),
      ];
      const tshark = spawn('tshark', asked, { cwd: capture.folder, stdio: ['ignore', 'pipe', 'ignore'] });
      const [output, [code]] = await Promise.all([text(tshark.stdout), once(tshark, 'exit')]);
      if (code !== 0) throw new Error(`tshark failed on ${display}`);
      return output
        .split('\n')
        .filter(Boolean)
        .map((line) => line.split('\t'));
    },
  });
}
