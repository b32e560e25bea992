import { join } from 'node:path';
import {
  type SimulatedProviders,
  type SimulatedProvidersOptions,
  startSimulatedProviders,
  twilioDialer,
} from '@trunkline/simulator';
import { freePort } from '../../test/support/ports.ts';
import type { Contender } from '../support/contender.ts';
import { ON_SERVER_CORE } from '../support/cores.ts';
import { instructionsFor, ProductionCall } from '../support/production-call.ts';
import { installPython, providerSetup, startProgram } from './programs.ts';

const PACKAGES = ['pipecat-ai[deepgram,cartesia,openai,silero,websocket]', 'uvicorn', 'uvloop'];

interface Options {
  readonly turnModel: boolean;
  /** The production call. Pipecat keeps no shared state, so it has no Redis to pay for. */
  readonly production?: boolean;
  readonly providers?: SimulatedProvidersOptions;
  readonly greeting?: string;
  /** The host and port of an STT service that replaces the simulated one. */
  readonly sttHost?: string;
}

export async function startPipecat(options: Options): Promise<Contender & { providers: SimulatedProviders }> {
  const { turnModel, greeting, sttHost } = options;
  const { python, version } = installPython('pipecat', PACKAGES);
  const call = options.production ? new ProductionCall() : undefined;
  const providers = await (call?.startProviders() ?? startSimulatedProviders(options.providers));
  const production = call && { instructions: instructionsFor('{from}'), tls: true, recordings: call.folder };
  const setup = { ...providerSetup(providers), turnModel, greeting, sttHost, port: await freePort(), ...production };
  const trust = call ? ['env', `SSL_CERT_FILE=${call.certificate.certFile}`] : [];
  const url = `ws://127.0.0.1:${setup.port}/stream`;
  const bot = await startProgram(
    [...ON_SERVER_CORE, ...trust, python, join(import.meta.dirname, 'pipecat_bot.py')],
    setup,
  );
  return {
    name: `Pipecat ${version}${turnModel ? ', turn model' : ''}`,
    dialer: (handset, from = '') => twilioDialer(`${url}?${new URLSearchParams({ from })}`)(handset),
    script: call?.script,
    providers,
    pids: [bot.pid],
    stop: () => bot.stop().then(providers.close),
  };
}
