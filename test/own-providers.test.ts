import { ask, dial, spoken, startRig, untilSaid, withCleanUp } from './support/rig.ts';

/** Adds two agents: one whose own STT gives its rate in quotes, and one whose own voice does. */
const CODE = `
  const formatFor = () => ({ encoding: 'pcm16', sampleRate: '16000' });
  const open = () => ({ write() {}, finalize() {}, speak: () => ({ cancel() {} }), close() {} });
  const own = { name: 'own', local: true, formatFor, open };
  export default (config) => {
    const agent = { ...config.agents.default, greeting: 'Hello.' };
    return { ...config, agents: { default: agent, stt: { ...agent, stt: own }, tts: { ...agent, tts: own } } };
  };`;

test(
  "a bad format from one agent's own provider fails only that agent's call, and the other's reply is said as meant",
  withCleanUp(async (own) => {
    const reply = '<thinking>They want the code.</thinking> It is 4. 7. 1. 9. save_answer({"day":"Friday"})';
    const { cluster } = await startRig(own, { script: { reply: () => reply }, code: CODE });
    const caller = await dial(own, cluster);
    await untilSaid(cluster, caller, 'Hello.');
    const stages = ['stt', 'tts'];
    const failing = await Promise.all(stages.map((agent) => dial(own, cluster, { agent })));
    await ask(caller);
    await untilSaid(cluster, caller, 'It is 4. 7. 1. 9.');

    for (const [index, source] of stages.entries()) {
      const record = await cluster.record(failing[index].callId);
      expect(record.endReason).toBe('provider_failed');
      expect(record.events).toContainEqual(
        expect.objectContaining({ type: 'error', source, message: expect.stringContaining("sampleRate: '16000'") }),
      );
    }
    await caller.hangUp();
    expect(spoken(await cluster.record(caller.callId), 'agent_said')).toEqual(['Hello.', 'It is 4. 7. 1. 9.']);
  }),
);
