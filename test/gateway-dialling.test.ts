import { once } from 'node:events';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { gatewayControls, gatewaysConfig } from '@trunkline/gateways';
import { simulatedGateways, startSimulatedCarrier } from '@trunkline/simulator';
import { withCleanUp } from './support/rig.ts';
import { until } from './support/until.ts';

const NODE = { publicUrl: 'http://127.0.0.1', exposed: false, nodeSecret: 'n' };
const FROM = '+12025550100';
const CALLEES = {
  '+12025550101': 'answer',
  '+12025550102': 'busy',
  '+12025550103': 'no_answer',
  '+12025550104': 'failed',
};
const controlOf = (name, config) => gatewayControls(gatewaysConfig.parse({ [name]: config }), NODE).get(name);

/** Hangs up on whoever answers, and keeps what each authentic request said, by its path. */
async function startHooks(control) {
  const told = {};
  const server = createServer(async (request, response) => {
    const webhook = { url: url + request.url, headers: request.headers, body: await text(request) };
    told[request.url] = request.url.startsWith('/status')
      ? control.readStatus(webhook)
      : control.readWebhook(webhook, true);
    const forged = control.readStatus({ ...webhook, body: `${webhook.body}1` });
    if (forged) told.forged = forged;
    response.end(control.reply({ kind: 'hang_up' }, webhook).body);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const url = `http://127.0.0.1:${server.address().port}`;
  return { url, told, close: () => server.close() };
}

describe.each(['twilio', 'telnyx', 'plivo', 'vonage', 'jambonz'])('%s', (name) => {
  const request = (url, to, key = '') => ({
    to,
    from: FROM,
    answerUrl: `${url}/answer${key}`,
    statusUrl: `${url}/status${key}`,
    ringMs: 19_500,
  });

  test(
    'dials, and reads what became of each call',
    withCleanUp(async (own) => {
      const carrier = own(await startSimulatedCarrier({ callee: ({ to }) => CALLEES[to] }));
      const control = controlOf(name, carrier.gateways[name]);
      const { url, told } = own(await startHooks(control));
      for (const [to, callee] of Object.entries(CALLEES)) await control.dial(request(url, to, `/${callee}`));
      await until(() => Object.keys(told).length >= 5);
      expect(carrier.calls).toMatchObject(Object.keys(CALLEES).map((to) => ({ to, from: FROM, ringMs: 20_000 })));
      expect(told).toEqual({
        '/answer/answer': expect.objectContaining({ from: FROM, to: '+12025550101' }),
        '/status/answer': { outcome: 'other' },
        '/status/busy': expect.objectContaining({ outcome: 'busy' }),
        '/status/no_answer': expect.objectContaining({ outcome: 'no_answer' }),
        '/status/failed': expect.objectContaining({ outcome: 'failed' }),
      });
    }),
  );

  test(
    'says whether a call that went wrong may have been placed',
    withCleanUp(async (own) => {
      const carrier = own(await startSimulatedCarrier({ callee: ({ to }) => ({ status: Number(to.slice(-3)) }) }));
      const dial = (to) => controlOf(name, carrier.gateways[name]).dial(request(NODE.publicUrl, to));
      await expect(dial('+12025550429')).rejects.toMatchObject({ status: 429, maybePlaced: false });
      await expect(dial('+12025550502')).rejects.toMatchObject({ status: 502, maybePlaced: true });
      const gone = await startSimulatedCarrier();
      await gone.close();
      const unsent = controlOf(name, gone.gateways[name]).dial(request(NODE.publicUrl, FROM));
      await expect(unsent).rejects.toMatchObject({
        maybePlaced: false,
        message: expect.stringContaining('ECONNREFUSED'),
      });
    }),
  );

  test(
    'takes the shortest ringing time that the config allows',
    withCleanUp(async (own) => {
      const carrier = own(await startSimulatedCarrier({ callee: () => 'no_answer' }));
      const control = controlOf(name, carrier.gateways[name]);
      await control.dial({ ...request(own(await startHooks(control)).url, FROM), ringMs: 1000 });
      expect(carrier.calls).toMatchObject([{ ringMs: name === 'telnyx' ? 5000 : 1000 }]);
    }),
  );

  test('cannot dial without an account', () => {
    expect(controlOf(name, { ...simulatedGateways('secret')[name] }).dial).toBeUndefined();
  });
});
