import { execFileSync } from 'node:child_process';
import { join, relative, resolve } from 'node:path';
import type { NodeView } from '@trunkline/dispatcher';
import { askServer } from '@trunkline/server/admin-client';
import type { Runtime } from '@trunkline/server/runtime';
import {
  type SimulatedProviders,
  type SimulatedProvidersOptions,
  sipDialer,
  startSimulatedProviders,
} from '@trunkline/simulator';
import type { CodecName } from '@trunkline/sip';
import { serverTarget } from '@trunkline/tester/calls/target';
import { startTemporaryServer } from '@trunkline/tester/calls/temporary-server';
import { CLI, ROOT } from '../../test/support/cluster.ts';
import { startRedis } from '../../test/support/redis.ts';
import { until } from '../../test/support/until.ts';
import { type Contender, INSTRUCTIONS } from './contender.ts';
import { ON_SERVER_CORE, pinToServerCore } from './cores.ts';
import { ProductionCall } from './production-call.ts';

export interface Variant {
  /** The production call: field timing, TLS to the providers, Redis and recording. Default: none of those. */
  readonly production?: boolean | undefined;
  /** Chooses the delays of field timing. */
  readonly seed?: number | undefined;
  /** With `production`: the turn model, a form, knowledge, and noise on a fifth of the calls. */
  readonly full?: boolean | undefined;
  /** 16 kHz to the STT and 24 kHz from the TTS, so that both directions are resampled. */
  readonly wideband?: boolean | undefined;
  /** Calls come over SIP and RTP, in this codec. */
  readonly sip?: CodecName | undefined;
  /** With `sip`: the audio is encrypted. */
  readonly srtp?: boolean | undefined;
  /** Calls come to the browser gateway, over WebRTC. */
  readonly webrtc?: boolean | undefined;
  /** Goes over the standard call's script and timing. */
  readonly providers?: SimulatedProvidersOptions | undefined;
  /** A built checkout of another release, to run in place of this one. */
  readonly release?: string | undefined;
  /** Settings to add to the agent's. */
  readonly agent?: object | undefined;
  /** Settings to add to the node's. Without `maxCallsPerWorker` among them, there is no cap to speak of. */
  readonly node?: object | undefined;
}

const SENTENCE = 'I would like to book a table for four.';
export const RTP_PORTS = { min: 6100, max: 8099 };

function nameOf({ release, production, full, wideband, sip, srtp, webrtc }: Variant): string {
  return [
    release ? 'Trunkline as released' : 'Trunkline',
    production && 'production call',
    sip && `${srtp ? 'SRTP' : 'RTP'} ${sip}`,
    webrtc && 'WebRTC',
    full && 'turn model, form, knowledge and noise',
    wideband && '16 kHz STT, 24 kHz TTS',
  ]
    .filter(Boolean)
    .join(', ');
}

/** Redis runs on the server's core, and counts as one of its processes. */
export async function startCountedRedis() {
  const redis = await startRedis();
  const pid = Number(/process_id:(\d+)/.exec(await redis.cli('info', 'server'))?.[1]);
  pinToServerCore(pid);
  return { ...redis, pid };
}

export function buildTrunkline(): void {
  execFileSync(process.execPath, [join(ROOT, 'scripts/build.js')], { stdio: 'inherit' });
}

/** The spare starts after the node is ready, and would count as the calls' cost. */
export async function untilSpare(runtime: Runtime): Promise<void> {
  await until(async () => (await askServer<NodeView>(runtime, 'GET', '/node')).spares.length > 0, 60_000);
}

export async function startTrunkline(
  variant: Variant,
  nodeArguments: readonly string[] = [],
): Promise<Contender & { runtime: Runtime; providers: SimulatedProviders }> {
  const call = variant.production ? new ProductionCall(variant) : undefined;
  const providers = call
    ? await call.startProviders()
    : await startSimulatedProviders({ transcript: () => SENTENCE, ...variant.providers });
  const redis = call && (await startCountedRedis());
  const { stt, llm, tts } = providers.agent;
  const agent = {
    instructions: INSTRUCTIONS,
    stt: variant.wideband ? { ...stt, sampleRate: 16_000 } : stt,
    llm,
    tts: variant.wideband ? { ...tts, sampleRate: 24_000 } : tts,
    ...call?.agent,
    // An acknowledgement would hide what the server adds to a slow turn. The release has none.
    ...(call && !variant.release && { acknowledgements: [] }),
    ...variant.agent,
  };
  const environment = call ? [`NODE_EXTRA_CA_CERTS=${call.certificate.certFile}`] : [];
  const cli = variant.release ? resolve(variant.release, relative(ROOT, CLI)) : CLI;
  const launcher = [...ON_SERVER_CORE, 'env', ...environment, process.execPath, ...nodeArguments, cli] as const;
  const { runtime, stop } = await startTemporaryServer(launcher, {
    redisUrl: redis?.url,
    agents: { default: agent },
    records: { recording: variant.production },
    ...variant.node,
    ...(variant.sip && {
      gateways: {
        sip: { port: 0, rtpPorts: RTP_PORTS, codecs: [variant.sip], ...(variant.srtp && { srtp: 'always' }) },
      },
    }),
    ...(variant.webrtc && { gateways: { browser: { webrtc: { host: '127.0.0.1' } } } }),
  });
  const dialer = variant.webrtc
    ? (await import('./webrtc-line.ts')).webRtcDialer(runtime.publicUrl)
    : variant.srtp
      ? sipDialer(String(runtime.doors.sip), { codec: variant.sip, srtp: 'required' })
      : serverTarget(runtime, { codec: variant.sip }).dialer;
  return {
    name: nameOf(variant),
    runtime,
    providers,
    dialer: call?.through(dialer) ?? dialer,
    script: call?.script,
    pids: [runtime.pid, ...(redis ? [redis.pid] : [])],
    metricsUrl: `${runtime.adminUrl}/metrics`,
    async stop() {
      await stop();
      await Promise.all([providers.close(), redis?.close()]);
    },
  };
}
