import { execFileSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { startSimulatedProviders, twilioDialer } from '@trunkline/simulator';
import { freePort } from '../../test/support/ports.ts';
import type { Contender } from '../support/contender.ts';
import { ON_SERVER_CORE } from '../support/cores.ts';
import { installPython, PEERS_DIR, providerSetup, startProgram } from './programs.ts';

/** Later releases have `replace` directives, which `go install` refuses. The media server is not what is measured. */
const SERVER_MODULE = 'github.com/livekit/livekit-server/cmd/server@v1.9.11';

function installServer(): string {
  const folder = join(PEERS_DIR, 'livekit-bin');
  if (!existsSync(join(folder, 'server'))) {
    console.error(`Building ${SERVER_MODULE}`);
    execFileSync('go', ['install', SERVER_MODULE], { env: { ...process.env, GOBIN: folder }, stdio: 'inherit' });
  }
  return join(folder, 'server');
}

async function startMediaServer() {
  const [port, udpPort] = await Promise.all([freePort(), freePort()]);
  const access = {
    serverUrl: `ws://127.0.0.1:${port}`,
    serverKey: 'key',
    serverSecret: randomBytes(24).toString('hex'),
  };
  const config = {
    port,
    bind_addresses: ['127.0.0.1'],
    keys: { [access.serverKey]: access.serverSecret },
    logging: { level: 'error' },
    rtc: {
      udp_port: udpPort,
      tcp_port: 0,
      // WebRTC clients ignore loopback, so media goes to this machine's own address.
      use_external_ip: false,
      // Without one of its own, it sends clients to public STUN servers.
      stun_servers: [`127.0.0.1:${udpPort}`],
    },
  };
  return { access, ...(await startProgram([installServer(), '--config-body', JSON.stringify(config)], { port })) };
}

/** Only the agent's processes are on the server's core and counted; the media server and the bridge are not. */
export async function startLiveKit(): Promise<Contender> {
  const { python, version } = installPython('livekit', ['livekit-agents[deepgram,cartesia,openai,silero]']);
  const script = (name: string) => [python, join(import.meta.dirname, name)];
  const providers = await startSimulatedProviders();
  const media = await startMediaServer();
  const agentSetup = { ...providerSetup(providers), ...media.access, port: await freePort() };
  const agent = await startProgram([...ON_SERVER_CORE, ...script('livekit_agent.py')], agentSetup);
  const bridgeSetup = { ...media.access, port: await freePort() };
  const bridge = await startProgram(script('livekit_bridge.py'), bridgeSetup);
  return {
    name: `LiveKit Agents ${version}`,
    dialer: twilioDialer(`http://127.0.0.1:${bridgeSetup.port}/answer`),
    pids: [agent.pid],
    async stop() {
      await Promise.all([bridge, agent, media].map((program) => program.stop()));
      await providers.close();
    },
  };
}
