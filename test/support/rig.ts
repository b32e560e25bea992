import { startSimulatedProviders, syntheticSpeech } from '@trunkline/simulator';
import { startCluster } from './cluster.ts';
import { until } from './until.ts';

const QUESTION = syntheticSpeech(600);

/** Runs `body` with a way to register clean-ups, which run last first whatever happens. */
export function withCleanUp(body) {
  return async (...row) => {
    const cleanUps = [];
    const own = (resource) => {
      cleanUps.unshift(() => resource.close());
      return resource;
    };
    try {
      await body(own, ...row);
    } finally {
      for (const cleanUp of cleanUps) await cleanUp();
    }
  };
}

/** Simulated providers that keep each chat request. By default the caller says "Question N." and replies are short. */
export async function startProviders(script = {}) {
  const chats = [];
  const providers = await startSimulatedProviders({
    transcript: ({ index }) => `Question ${index}.`,
    reply: () => 'Certainly.',
    // A stall of the caller leaves a hole in its question, which must still be heard as one.
    minSpeechMs: QUESTION.durationMs - 100,
    onChat: (request) => chats.push(request),
    ...script,
  });
  return Object.assign(providers, { chats });
}

/** So that a slow machine does not add "Are you still there?" to a test's call. */
const PATIENT = { idlePromptMs: 600_000, silenceMs: 900_000 };

export function configFor(providers, { agent, ...config } = {}) {
  return { agents: { default: { ...providers.agent, limits: PATIENT, ...agent } }, ...config };
}

/** A server on simulated providers. */
export async function startRig(own, { script, config, ...options } = {}) {
  const providers = own(await startProviders(script));
  const cluster = own(await startCluster(configFor(providers, config), options));
  return { providers, cluster };
}

export async function dial(own, target, options) {
  const caller = await target.dial(options);
  own({ close: () => caller.hangUp() });
  return caller;
}

/** For a server whose config a test does not write, and which may turn a call away while the machine is busy. */
export function dialUntilAdmitted(own, target) {
  return until(async () => {
    const caller = await dial(own, target);
    return caller.ending?.reason !== 'rejected' && caller;
  });
}

export async function ask(caller) {
  await caller.say(QUESTION);
  return caller.waitForReply({ timeoutMs: 25_000, quietMs: 500 });
}

export function spoken({ events }, type) {
  return events.filter((event) => event.type === type).map((event) => event.text);
}

/** Until the server knows that `text` was heard, and so has it in the call's checkpoint. */
export function untilSaid(cluster, { callId }, text, times = 1) {
  return until(async () => {
    const said = spoken(await cluster.get(`/v1/calls/${callId}`), 'agent_said');
    return said.filter((line) => line === text).length === times;
  });
}

/** What the caller and the agent said, as the model was last shown it. */
export function lastHistory({ chats }) {
  return chats
    .at(-1)
    .messages.filter(({ role }) => role !== 'system')
    .map(({ content }) => content);
}
