import { tool, z } from '@trunkline/sdk';
import { planFor } from '@trunkline/sdk/runtime';
import { configSchema } from '../src/config.ts';
import { parseAgents } from './call.ts';

const OPENAI = { provider: 'openai', apiKey: 'key', model: 'm' };
const HTTP = { description: 'Books', url: 'https://example.com' };
const LOCAL = { provider: 'local' };
const route = (settings) => ({ routes: { a: { pattern: 'a', ...settings } } });

test.each([
  [{ routes: { a: { say: 'Hi.' } } }, 'routes.a: nothing leads here'],
  [route({ pattern: '(' }), 'routes.a.pattern: Invalid regular expression'],
  [route({ key: '12' }), 'routes.a.key: expected one key'],
  [route({ sey: 'Hi.' }), 'routes.a.sey: unknown key'],
  [route({ hangUp: true, handOff: 'default' }), 'routes.a.handOff: a route cannot also hangUp'],
  [route({ say: 'Hi.', llm: LOCAL }), 'routes.a.llm: a route with say asks no LLM'],
  [route({ handOff: 'sales' }), 'routes.a.handOff: no agent is named sales'],
  [route({ transfer: '+14155550100' }), "routes.a.transfer: the agent's transfers has no such"],
  [route({ escalateTo: 'a' }), 'routes.a.escalateTo: it leads back here'],
  [route({ escalateTo: 'b' }), 'routes.a.escalateTo: no route has that name'],
  [route({ tools: ['book'] }), 'routes.a.tools: the agent has no tool named book'],
  [{ routes: { a: { key: 1 }, b: { key: '1' } } }, 'routes.b.key: route a has "1" too'],
  [{ routes: { a: { phrases: ['Yes!'] }, b: { phrases: ['yes'] } } }, 'routes.b.phrases: route a has "yes" too'],
  [{ defaultRoute: 'toString' }, 'defaultRoute: no route has that name'],
  [{ instructions: 'Greet {{name}}.' }, 'instructions: {{name}} is not one of'],
  [{ transfers: { desk: 14155550100 } }, 'transfers.desk: expected, in quotes, a number'],
  [{ transfers: { all: '+*' } }, 'transfers.all: expected, in quotes, a number'],
  [{ tools: { t: { builtIn: 'transfer' } } }, 'tools.t: there is nowhere to transfer to'],
  [{ tools: { t: { builtIn: 'hangup' } } }, 'tools.t.builtIn: Invalid option'],
  [{ tools: { t: { builtIn: 'handOff' } } }, 'tools.t.agent: handOff needs an agent'],
  [{ tools: { t: { ...HTTP, url: 'https://me:secret@example.com' } } }, 'tools.t.url: put credentials in headers'],
  [
    { tools: { t: { ...HTTP, parameters: { day: { type: 'string' } } } } },
    'tools.t.parameters.type: expected "object"',
  ],
  [
    { tools: { t: { ...HTTP, parameters: { type: 'object', properties: { day: { required: true } } } } } },
    'tools.t.parameters.properties.day.required: expected a list',
  ],
  [
    { tools: { t: tool({ description: 'd', parameters: z.object({ day: z.date() }), run() {} }) } },
    'tools.t.parameters: Date cannot be represented',
  ],
  [{ hooks: { onend() {} } }, 'hooks.onend: unknown key'],
  [{ localOnly: true, llm: [LOCAL, OPENAI] }, 'llm: openai is hosted, and the agent is localOnly'],
  [{ localOnly: true, ...route({ llm: OPENAI }) }, 'routes.a.llm: openai is hosted'],
  [{ llm: OPENAI, ...route({ localOnly: true }) }, 'llm: openai is hosted, and route a is localOnly'],
  [{ stt: { provider: 'deepgram', apiKey: 'k' }, ...route({ localOnly: true }) }, 'stt: deepgram is hosted'],
  [
    { routes: { a: { pattern: 'a', localOnly: true, escalateTo: 'b' }, b: { llm: OPENAI } } },
    'routes.b.llm: openai is hosted',
  ],
  [{ localOnly: true, ...route({ handOff: 'cloud' }) }, 'routes.a.handOff: this call is localOnly, and agent cloud'],
])('%# is refused by name', (agent, problem) => {
  expect(() => parseAgents({ default: agent, cloud: { llm: OPENAI } })).toThrow(`agents.default.${problem}`);
});

test("a server of one's own counts as local, and routes bring their models", () => {
  const own = { ...OPENAI, url: 'http://10.0.0.5/v1', local: true };
  const routes = { a: { examples: ['hello'], llm: LOCAL } };
  const { models } = planFor(
    configSchema.parse({ agents: { default: { localOnly: true, llm: own, routes } }, gateways: { browser: {} } }),
  );
  expect(models).toEqual(expect.arrayContaining(['minilm', expect.stringMatching(/smol/)]));
});
