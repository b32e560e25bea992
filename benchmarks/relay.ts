// What the speech-to-speech relay adds: delay in each direction, and the time to open a call.
// Run: npx tsx benchmarks/relay.ts [--seconds 12] [--calls 20]
import { once } from 'node:events';
import type { AddressInfo } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import { durationMs, encode, type PackedFormat, pcm16, TELEPHONE } from '@trunkline/audio';
import { Caller, type Dialer, percentiles, startSimulatedProviders } from '@trunkline/simulator';
import { serverTarget } from '@trunkline/tester/calls/target';
import { startTemporaryServer } from '@trunkline/tester/calls/temporary-server';
import { openTranscoder } from '@trunkline/worker/packing';
import { type WebSocket, WebSocketServer } from 'ws';
import { CLI } from '../test/support/cluster.ts';
import { ON_SERVER_CORE } from './support/cores.ts';
import { buildTrunkline } from './support/trunkline.ts';

const FRAME_MS = 20;
/** Shorter than the gap between two, so that none waits behind another. */
const BURST = { ms: 80, everyMs: 207 };
const { values } = parseArgs({
  options: { seconds: { type: 'string', default: '12' }, calls: { type: 'string', default: '20' } },
});

interface Dialect {
  readonly up: PackedFormat;
  readonly down: PackedFormat;
  readonly ready: string | Buffer;
  audioIn(message: Buffer): Buffer | undefined;
  audioOut(audio: Buffer): (string | Buffer)[];
}

const base64 = (text: string | undefined) => (text ? Buffer.from(text, 'base64') : undefined);
const OPUS = { ...pcm16(24_000), packing: 'ogg-opus' } as const;
/** Backends that take no time of their own. */
const DIALECTS: Record<string, Dialect> = {
  'openai-realtime': {
    ...{ up: TELEPHONE, down: TELEPHONE, ready: '{"type":"session.updated"}' },
    audioIn: (message) => base64(JSON.parse(String(message)).audio),
    audioOut: (audio) =>
      [
        { type: 'response.created', response: { id: 'r' } },
        { type: 'response.output_audio.delta', response_id: 'r', item_id: 'i', delta: audio.toString('base64') },
        { type: 'response.done', response: { id: 'r', status: 'completed' } },
      ].map((event) => JSON.stringify(event)),
  },
  minicpm: {
    up: { ...pcm16(16_000), packing: 'float32' },
    down: { ...pcm16(24_000), packing: 'float32' },
    ready: '{"type":"session.created"}',
    audioIn: (message) => base64(JSON.parse(String(message)).input?.audio),
    audioOut: (audio) => [
      JSON.stringify({ type: 'response.output.delta', kind: 'audio', audio: audio.toString('base64') }),
    ],
  },
  moshi: {
    ...{ up: OPUS, down: OPUS, ready: Buffer.of(0) },
    audioIn: (message) => message.subarray(1),
    audioOut: (audio) => [Buffer.concat([Buffer.of(1), audio])],
  },
};

/** One call: the caller and the backend are both in this process, so they share a clock. */
async function measureCall(backend: WebSocketServer, dialect: Dialect, dialer: Dialer, lengthMs: number) {
  const plain = pcm16(dialect.up.sampleRate);
  const voice = pcm16(dialect.down.sampleRate);
  const [unpack, pack] = await Promise.all([openTranscoder(dialect.up, plain), openTranscoder(voice, dialect.down)]);
  const tone = encode(
    voice,
    Float32Array.from({ length: (voice.sampleRate * BURST.ms) / 1000 }, (_, i) => 0.25 * Math.sin(i / 5)),
  );
  const times = { up: [] as number[], down: [] as number[], open: [] as number[] };
  const framesSentAt: number[] = [];
  let burstSentAt: number | undefined;
  let receivedMs = 0;
  backend.once('connection', (socket: WebSocket) => {
    const burst = () => {
      const messages = dialect.audioOut(Buffer.from(pack.push(tone)));
      burstSentAt = performance.now();
      for (const message of messages) socket.send(message);
    };
    const timer = setInterval(burst, BURST.everyMs);
    const readyAt = performance.now();
    socket.on('close', () => clearInterval(timer));
    socket.on('message', (message: Buffer) => {
      const now = performance.now();
      const audio = dialect.audioIn(message);
      if (!audio) return;
      receivedMs += durationMs(plain, unpack.push(audio).length);
      const sentAt = framesSentAt[Math.round(receivedMs / FRAME_MS) - 1];
      // What the caller sent before the backend was there belongs to the opening.
      if (sentAt !== undefined && sentAt > readyAt) times.up.push(now - sentAt);
    });
    socket.send(dialect.ready);
    burst();
  });
  const caller: Caller = new Caller((events) => {
    const line = dialer({
      ...events,
      play(audio) {
        const now = performance.now();
        if (times.open.length === 0) times.open.push(now - caller.dialledMs);
        else if (burstSentAt !== undefined) times.down.push(now - burstSentAt);
        burstSentAt = undefined;
        events.play(audio);
      },
    });
    const send = line.send.bind(line);
    line.send = (frame) => {
      framesSentAt.push(performance.now());
      send(frame);
    };
    return line;
  });
  await caller.waitForSound();
  await sleep(lengthMs);
  await caller.hangUp();
  await sleep(200);
  return times;
}

function spread(values: readonly number[]): string {
  const { p50, p95, count } = percentiles(values) ?? {};
  return `${p50?.toFixed(1)} / ${p95?.toFixed(1)} (${count})`;
}

buildTrunkline();
const providers = await startSimulatedProviders();
const backend = new WebSocketServer({ host: '127.0.0.1', port: 0 });
await once(backend, 'listening');
const url = `ws://127.0.0.1:${(backend.address() as AddressInfo).port}`;
console.log('| Backend | Up, p50 / p95 ms (n) | Down | Opening a call |');
console.log('|---|---|---|---|');
for (const [provider, dialect] of Object.entries(DIALECTS)) {
  const agents = { default: { sts: { provider, url }, tts: providers.agent.tts } };
  const server = await startTemporaryServer([...ON_SERVER_CORE, process.execPath, CLI], { workers: 1, agents });
  const { dialer } = serverTarget(server.runtime);
  // The spare worker starts meanwhile, on the same core.
  await measureCall(backend, dialect, dialer, 3000);
  const { up, down } = await measureCall(backend, dialect, dialer, 1000 * Number(values.seconds));
  const open: number[] = [];
  while (open.length < Number(values.calls)) open.push(...(await measureCall(backend, dialect, dialer, 0)).open);
  await server.stop();
  console.log(`| ${[provider, ...[up, down, open].map(spread)].join(' | ')} |`);
}
backend.close();
await providers.close();
