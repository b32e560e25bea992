// The SIP gateway on real sockets, against a PBX that is told to behave as each kind of trunk does.
import { gatewayMedia, gatewaysConfig } from '@trunkline/gateways';
import { header, RtpSocket, userOf } from '@trunkline/sip';
import { withCleanUp } from './support/rig.ts';
import { OURS, startDoor } from './support/sip/listener.ts';
import { startPbx } from './support/sip/pbx.ts';
import { until } from './support/until.ts';

const [CALLER, CALLER_ID, DESK] = ['+12025550100', '+12025550188', '+12025550142'];
const LINE = { username: 'line', password: 'a trunk secret' };
const ASTERISK = { headers: [['User-Agent', 'Asterisk PBX 22.5.0']] };

/** Has the PBX call, and the agent transfer that call to the desk. */
async function transfer(pbx, { uri, links, told }, options, referred) {
  const caller = await pbx.call(uri, options);
  caller.call.listener = { changed() {}, ended() {}, referred };
  await until(() => links[0]?.mediaParams.media);
  links[0].transfer(DESK);
  await until(() => told.length > 0);
  return caller;
}

const scenario = (name, body) => test.concurrent(name, withCleanUp(body));

describe('with REFER switched off', () => {
  scenario('Telnyx takes the caller’s number with a Diversion that names ours', async (own) => {
    const pbx = own(await startPbx());
    pbx.answers = (request) => header(request, 'Diversion')?.startsWith(`<sip:${OURS}@`) || 403;
    const node = await startDoor(own, { trunk: { url: pbx.url } }, { callerId: CALLER_ID });
    await transfer(pbx, node);
    expect([node.told, userOf(pbx.answered[0].request.from.uri)]).toEqual([['transferred'], CALLER]);
  });

  for (const callerId of [undefined, CALLER_ID]) {
    scenario(`Twilio takes only a number of the account’s: ${callerId ?? OURS}`, async (own) => {
      const pbx = own(await startPbx());
      pbx.answers = ({ from }) => [OURS, CALLER_ID].includes(userOf(from.uri)) || 403;
      const node = await startDoor(own, { trunk: { url: pbx.url } }, { callerId });
      await transfer(pbx, node);
      expect([node.told, userOf(pbx.answered[0].request.from.uri)]).toEqual([['transferred'], callerId ?? OURS]);
    });
  }
});

describe('a full node', () => {
  const overflowing = (own, sip, number) => startDoor(own, sip, { seat: { kind: 'dial', number } });

  scenario('answers and refers a call to a number, since Twilio follows no redirect to one', async (own) => {
    const pbx = own(await startPbx());
    const { call } = await pbx.call((await overflowing(own, {}, DESK)).uri);
    const targets = [];
    call.listener = { changed() {}, ended() {}, referred: (target) => targets.push(target) };
    await until(() => call.over);
    expect(targets).toEqual([`sip:${DESK}@pbx.example`]);
  });

  scenario('bridges it if REFER is refused, and hangs up if the number is busy', async (own) => {
    const pbx = own(await startPbx());
    const { uri, door } = await overflowing(own, { trunk: { url: pbx.url } }, DESK);
    const bridged = await pbx.call(uri);
    await until(() => bridged.call.negotiated.port === pbx.answered[0]?.port);
    pbx.answers = () => 486;
    const second = await pbx.call(uri);
    await until(() => second.call.over);
    expect(bridged.call.over).toBe(false);
    await bridged.call.hangUp();
    await until(() => !door.busy);
  });

  scenario('redirects a call to a SIP address', async (own) => {
    const { response } = await own(await startPbx()).call((await overflowing(own, {}, 'sip:desk@pbx.example')).uri);
    expect([response.status, header(response, 'Contact')]).toEqual([302, '<sip:desk@pbx.example>']);
  });
});

describe('a challenge within a call that came in', () => {
  async function challenged(own, trunkHost) {
    const pbx = own(await startPbx());
    const proven = [];
    pbx.challenges = 0;
    pbx.intercepts = (request, guard) => {
      if (!['REFER', 'BYE'].includes(request.method)) return undefined;
      if (header(request, 'Authorization')) proven.push(request.method);
      else pbx.challenges++;
      return guard.validate(request, () => LINE.password);
    };
    const node = await startDoor(own, { trunk: { url: pbx.url.replace('127.0.0.1', trunkHost), ...LINE } });
    return { pbx, node, proven };
  }

  for (const host of ['127.0.0.1', 'localhost']) {
    scenario(`is answered if it is the trunk’s, at ${host}`, async (own) => {
      const { pbx, node, proven } = await challenged(own, host);
      // The name is looked up in the background, and a call out waits for the same answer.
      pbx.answers = () => 486;
      await node.door.dial({ to: DESK, from: OURS, parameters: {} }, { ringMs: 5000 });
      const caller = await transfer(pbx, node, {}, () => {});
      await until(() => caller.call.over);
      expect([node.told, [...new Set(proven)]]).toEqual([['transferred'], ['REFER', 'BYE']]);
    });
  }

  scenario('is not answered if it is anybody else’s', async (own) => {
    const { pbx, node, proven } = await challenged(own, '127.0.0.2');
    await pbx.call(node.uri);
    await until(() => node.links[0]?.mediaParams.media);
    node.links[0].close();
    await until(() => pbx.challenges > 0);
    // The node reads this request after the challenge, so any answer to that has been sent by now.
    await pbx.options(node.door.address);
    expect(proven).toEqual([]);
  });
});

describe('Asterisk, which cannot bring a caller back after a REFER,', () => {
  async function transferAtAsterisk(own, answer, sip = {}, options = ASTERISK) {
    const pbx = own(await startPbx());
    const node = await startDoor(own, sip);
    const targets = [];
    pbx.answers = () => answer;
    const caller = await transfer(pbx, node, options, (target) => targets.push(target));
    return { pbx, caller, targets, told: node.told };
  }

  scenario('is asked to call the target, so a busy one leaves the caller with the agent', async (own) => {
    const { caller, targets, told } = await transferAtAsterisk(own, 486);
    expect([told, targets, caller.call.over]).toEqual([['Calling the target got 486 Busy Here'], [], false]);
  });

  scenario('has the two calls bridged once the target answers', async (own) => {
    const { pbx, caller, told } = await transferAtAsterisk(own, true);
    const [desk] = pbx.answered;
    expect([told, userOf(desk.request.uri), caller.call.negotiated.port]).toEqual([['transferred'], DESK, desk.port]);
  });

  scenario('gets a REFER if it takes no call from us, or if the config says so', async (own) => {
    for (const [answer, sip] of [[401], [486, { transferBy: 'refer' }]]) {
      const { targets, told } = await transferAtAsterisk(own, answer, sip);
      expect([told, targets.length]).toEqual([['transferred'], 1]);
    }
  });

  scenario('gets no REFER with `transferBy: bridge`, whatever it calls itself', async (own) => {
    const { targets, told } = await transferAtAsterisk(own, true, { transferBy: 'bridge' }, {});
    expect([told, targets]).toEqual([['Calling a number needs gateways.sip.trunk'], []]);
  });
});

scenario('a callee behind NAT is heard from the address that it answered from', async (own) => {
  const pbx = own(await startPbx(undefined, { sdpAddress: '127.0.0.9' }));
  const { door, links } = await startDoor(own, { trunk: { url: pbx.url } });
  await door.dial({ to: DESK, from: OURS, parameters: {} }, { ringMs: 5000 });
  let frames = 0;
  const socket = new RtpSocket(links[0].socket, (datagram) => stream.receive(datagram));
  const media = gatewayMedia(gatewaysConfig.parse({ sip: {} })).get('sip');
  const stream = media.connect(
    { setPeer: (peer) => socket.setPeer(peer) },
    { started() {}, audio: () => frames++ },
    null,
  );
  stream.setMediaParams(links[0].mediaParams);
  await until(() => frames > 0);
});
