import { TELEPHONE } from '@trunkline/audio';
import { DigestAuthenticator, header, RtpReceiver } from '@trunkline/sip';
import { datagramOf, packetsFor } from './key-presses.ts';
import { A, B, C, Network, OFFER, PEER, scripted, sdp } from './network.ts';

describe('a name with two servers, listed in a new order each time', () => {
  function trunk(first = {}) {
    const network = new Network();
    const addresses = [C, B];
    network.resolve = () => [...addresses.reverse()];
    const [a, b, c] = [network.add(A), network.add(B, first), network.add(C)];
    const requests = () =>
      network.sent.filter(({ sender }) => sender === A).map(({ method, recipient }) => `${method} ${recipient}`);
    return { network, a, b, c, requests };
  }

  test('has one of them get an INVITE, its repeat, its retry with credentials, its CANCEL and its ACKs', async () => {
    let guard;
    const validate = (request) => guard.validate(request, () => 'secret');
    const { network, a, requests } = trunk({ validate, invited: async () => {} });
    guard = new DigestAuthenticator(network.clock);
    network.drops = () => network.sent.length === 1;
    const ringing = new AbortController();
    void a.dial('trunk.example', { credentials: { username: 'line', password: 'secret' }, signal: ringing.signal });
    await network.clock.advance(10_000);
    await network.run(ringing.abort());
    expect(requests()).toEqual(['INVITE', 'INVITE', 'ACK', 'INVITE', 'CANCEL', 'ACK'].map((name) => `${name} ${B}`));
  });

  test('has the second tried after a 503', async () => {
    const { network, a, c } = trunk({ validate: () => ({ status: 503 }) });
    expect((await network.run(a.dial('trunk.example'))).from.host).toBe(C);
    expect(c.answered).toHaveLength(1);
  });

  test.each([408, 486])('has the second left alone after a %i', async (status) => {
    const { network, a, c } = trunk({ validate: () => ({ status }) });
    expect([(await network.run(a.dial('trunk.example'), 40_000)).response.status, c.answered]).toEqual([status, []]);
  });

  test('has the second tried after 4 s of silence, and the first cancelled if it then rings', async () => {
    const { network, a, requests } = trunk({ invited: async () => {} });
    network.drops = ({ sender }) => sender === B && network.clock.now() < 4000;
    expect((await network.run(a.dial('trunk.example'), 4100)).from.host).toBe(C);
    const { headers } = network.sent.find(({ sender }) => sender === B);
    const ringing = ['SIP/2.0 180 Ringing', ...headers.map((field) => field.join(': ')), '', ''].join('\r\n');
    await network.run(network.send(Buffer.from(ringing), B, A), 40_000);
    expect(requests().slice(4)).toEqual([`INVITE ${C}`, `ACK ${C}`, `CANCEL ${B}`, `ACK ${B}`]);
  });
});

test('a name with no address fails at once', async () => {
  const network = new Network();
  expect((await network.run(network.add(A).dial('nowhere.example'))).response.status).toBe(503);
});

describe('a call that we place', () => {
  async function ringing() {
    const peer = scripted();
    const result = peer.dial(PEER);
    await peer.network.clock.advance(50);
    const invite = peer.last('INVITE');
    const pickUp = async (body, contact = PEER) => {
      await peer.answer(
        invite,
        200,
        [
          ['Contact', `<sip:phone@${contact}>`],
          ['Content-Type', 'application/sdp'],
        ],
        body,
      );
      return (await result).call;
    };
    return { ...peer, invite, pickUp };
  }

  test('takes an UPDATE while it rings, but no new offer, and nothing from a stranger', async () => {
    const { invite, send, pickUp } = await ringing();
    const early = { 'Call-ID': invite.callId, To: header(invite, 'From') };
    expect((await send('UPDATE', early)).status).toBe(200);
    expect((await send('UPDATE', { ...early, sequence: 2 }, OFFER)).status).toBe(491);
    expect((await send('UPDATE', { ...early, sequence: 3, To: '<sip:a@b>;tag=guess' })).status).toBe(481);
    expect((await pickUp(OFFER)).over).toBe(false);
  });

  test('sends digits on the payload type of the answer, and takes them on that and on its own', async () => {
    const { pickUp } = await ringing();
    const { negotiated } = await pickUp(sdp('m=audio 6000 RTP/AVP 0 96', 'a=rtpmap:96 telephone-event/8000'));
    let digits = '';
    const receiver = new RtpReceiver(TELEPHONE, { audio() {}, digit: (digit) => (digits += digit) });
    receiver.setMedia(negotiated);
    for (const packet of packetsFor([...'123'].map((key) => ({ key, frames: 5, pauseFrames: 3 })))) {
      receiver.receive(datagramOf({ ...packet, type: [101, 96, 97][packet.press] }));
    }
    expect([negotiated.eventType, digits]).toEqual([96, '12']);
  });

  test('reaches a callee behind NAT at the address that it answered from', async () => {
    const { network, pickUp, last } = await ringing();
    await network.run(void (await pickUp(OFFER, '10.0.0.5')).hangUp());
    expect([last('ACK'), last('BYE')]).toMatchObject(Array(2).fill({ uri: 'sip:phone@10.0.0.5', recipient: PEER }));
  });

  test('changes only the version of its SDP origin when its audio moves', async () => {
    const { network, invite, pickUp, last } = await ringing();
    await network.run(void (await pickUp(OFFER)).redirectAudio({ address: C, port: 7000, codecs: ['PCMU'] }));
    const originOf = ({ body }) => /^o=.*/m.exec(body)[0];
    expect(originOf(last('INVITE'))).toBe(originOf(invite).replace(' 1 IN', ' 2 IN'));
    expect(last('INVITE').body).toContain(`c=IN IP4 ${C}`);
  });
});
