import { setTimeout as sleep } from 'node:timers/promises';
import { STANDARD_TURN_MS, startSimulatedProviders } from '@trunkline/simulator';
import { startCluster } from '../../test/support/cluster.ts';
import { freePort } from '../../test/support/ports.ts';
import { startReceiver } from '../../test/support/receiver.ts';
import { startTwoNodes } from '../../test/support/two-nodes.ts';
import { until } from '../../test/support/until.ts';
import { Crowd, tellingScript } from './crowd.ts';
import { heardApology, heardFiller, keptHistory } from './evidence.ts';

/** A server with a crowd on it, one whole turn in. */
async function talking(own, calls, start) {
  const providers = own(await startSimulatedProviders({ ...tellingScript, apiKey: 'right-key' }));
  const receiver = own(await startReceiver());
  const { target, config } = await start({
    agents: { default: providers.agent },
    records: receiver.config,
    log: { level: 'info' },
  });
  const crowd = own(new Crowd(target));
  await crowd.join(calls);
  await sleep(STANDARD_TURN_MS);
  /** Lets every call take another whole turn, hangs up, and waits for the records. */
  async function finish() {
    await sleep(2 * STANDARD_TURN_MS);
    await crowd.close();
    await until(() => receiver.records.length >= crowd.members.length, 60_000).catch(() => {});
    await sleep(2000);
    const { records } = receiver;
    const withHistory = new Set(records.filter(keptHistory).map(({ id }) => id));
    const total = `${crowd.dropped} dropped, ${crowd.refused} refused, ${crowd.unanswered} unanswered`;
    const apologies = `${records.filter(heardApology).length} apologised to`;
    const waits = `${records.filter(heardFiller).length} asked to wait`;
    const kept = `${withHistory.size} of ${crowd.members.length} calls kept their history`;
    return { records, withHistory, summary: `${total}, ${apologies}, ${waits}; ${kept}; ${records.length} records` };
  }
  return { target, config, providers, crowd, finish };
}

/** `options` are those of `startCluster`, and `recording`. */
export const oneNode = (own, calls, { recording = false, ...options } = {}) =>
  talking(own, calls, async ({ records, ...base }) => {
    const ports = { port: await freePort(), admin: { port: await freePort() } };
    const config = { ...base, ...ports, workers: 2, records: { ...records, recording } };
    return { config, target: own(await startCluster(config, options)) };
  });

export const twoNodes = (own, calls) =>
  talking(own, calls, async (config) => ({
    config,
    target: await startTwoNodes(own, { ...config, maxCallsPerWorker: calls * 2 }, { shippedTimeout: true }),
  }));
