import { startSimulatedCarrier, startSimulatedProviders } from '@trunkline/simulator';
import { startCluster } from '../../test/support/cluster.ts';

/** Starts one node on SQLite, whose providers and carrier are simulated. Its agent has two variants. */
export async function startServer(own, agentName = 'default', options = {}) {
  const providers = own(await startSimulatedProviders());
  const carrier = own(await startSimulatedCarrier({ callee: () => 'no_answer' }));
  const agent = { ...providers.agent, variants: { current: { weight: 80 }, shorter: { weight: 20 } } };
  const config = {
    gateways: { twilio: carrier.gateways.twilio },
    outbound: { allow: ['+1*'], from: '+12025550199' },
    agents: { [agentName]: agent },
  };
  const server = own(await startCluster(config, options));
  // The spare worker and the jobs process would otherwise still be starting while the first command is timed.
  await server.untilSpare();
  await server.get('/v1/records');
  return server;
}
