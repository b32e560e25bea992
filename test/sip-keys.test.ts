import { convertAudio, dtmfTones, pcm16, TELEPHONE } from '@trunkline/audio';
import { audioSocketDialer } from '@trunkline/simulator';
import { datagramOf, packetsFor } from '../packages/sip/test/key-presses.ts';
import { spoken, startRig, withCleanUp } from './support/rig.ts';
import { KEYPAD_AGENT, untilCollected, untilCollecting } from './support/sip/keypad-agent.ts';
import { startPbx } from './support/sip/pbx.ts';
import { until } from './support/until.ts';
import { place } from './support/ways-in.ts';

const config = { gateways: { sip: { port: 0 }, audiosocket: { port: 0 } } };
const KEYS = '11423#';

test(
  'keys count once from a relay that restamps their ends, as tones, and as INFO',
  withCleanUp(async (own) => {
    const { cluster } = await startRig(own, { config, code: KEYPAD_AGENT });
    const pbx = own(await startPbx());
    const [relayed, signalled] = await Promise.all([1, 2].map(() => pbx.call(cluster.doors.sip)));
    const toned = await place(audioSocketDialer(cluster.doors.audiosocket, { ask: {} }));
    own({ close: () => toned.hangUp() });
    await until(() => relayed.heard.length > 0);

    const ids = [relayed, signalled, toned].map(({ callId }) => callId);
    relayed.press('9');
    toned.press('9');
    signalled.call.press('9');
    await Promise.all(ids.map((id) => untilCollecting(cluster, id)));

    relayed.muted = true;
    const presses = [...KEYS].map((key) => ({ key, frames: 5, pauseFrames: 3 }));
    for (const packet of packetsFor(presses, { sequence: 9000, timestamp: 1e6 })) {
      relayed.send(datagramOf({ ...packet, timestamp: packet.timestamp + 160 * (packet.repeat ?? 0) }));
    }
    for (const key of KEYS) signalled.call.press(key);
    const tones = convertAudio(TELEPHONE, pcm16(8000), dtmfTones(KEYS, TELEPHONE));
    toned.sendBytes(Buffer.concat([Buffer.of(0x10, tones.length >> 8, tones.length & 0xff), tones]));
    expect(await Promise.all(ids.map((id) => untilCollected(cluster, id)))).toEqual(Array(3).fill('11423'));
    const withTones = await cluster.get(`/v1/calls/${toned.callId}`);
    expect(spoken(withTones, 'caller_said')).toEqual(['(The caller pressed 9.)']);
  }),
  60_000,
);
