import { FakeCall } from '@trunkline/conversation/testing';
import { AgentRegistry, configSchema, validate } from '@trunkline/sdk/runtime';

const vocabulary = new Map();

/** Stands in for the sentence model: texts are close when they share words. */
export function bagOfWords(text) {
  const words = new Set<string>(text.toLowerCase().match(/[a-z]+/g));
  const vector = new Float32Array(384);
  for (const word of words) {
    if (!vocabulary.has(word)) vocabulary.set(word, vocabulary.size % vector.length);
    vector[vocabulary.get(word)] = 1 / Math.sqrt(words.size);
  }
  return vector;
}

export const parseAgents = (agents) =>
  validate(configSchema, { agents, gateways: { browser: {} } }, 'The config').agents;

/**
 * A call on a fake clock to agents written as users write them. `describe` gets the call, and returns one agent or
 * `{ agents }`. Each agent has the call's fake providers unless it names others.
 */
export function callTo(describe, options = {}) {
  const call = new FakeCall({ ...options, agents: (name, info) => roster.find(name, info) });
  const described = describe(call);
  const withFakes = (agent) =>
    typeof agent === 'function'
      ? async (info) => withFakes(await agent(info))
      : { stt: call.stt, llm: call.llm, tts: call.tts, ...agent };
  const agents = Object.entries(described.agents ?? { default: described }).map(([name, agent]) => [
    name,
    withFakes(agent),
  ]);
  const inference = { embed: async (_, texts) => texts.map(bagOfWords) };
  const warnings = [];
  // Failover runs on the real clock, and has tests of its own.
  const providerRegistry = { withFailover: (_, [first]) => first };
  const context = { inference, warn: (message) => warnings.push(message) };
  const roster = new AgentRegistry(parseAgents(Object.fromEntries(agents)), context, providerRegistry);
  return Object.assign(call, { roster, inference, warnings });
}

export const routesOf = (call) => call.eventsOf('turn').map(({ route }) => route);
export const errorsOf = (call) => call.eventsOf('error').map(({ message }) => message);
export const calling = (name, input = {}, text = '') => ({ text, toolCalls: [{ name, arguments: input }] });

/** What the model was shown of each tool call, in its last request. */
export const resultsOf = (llm) =>
  llm.requests
    .at(-1)
    .messages.filter(({ role }) => role === 'tool')
    .map(({ content }) => JSON.parse(content));

export async function press(call, keys) {
  for (const key of keys) {
    call.session.pressed(key);
    await call.wait(200);
  }
}
