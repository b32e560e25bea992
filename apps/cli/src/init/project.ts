import { randomBytes } from 'node:crypto';
import { CHOICES, type InitChoice } from '../catalogue-data.ts';

type Kind = keyof typeof CHOICES;
export type Chosen = Record<Kind, string>;

export function choiceOf(kind: Kind, chosen: Chosen): InitChoice {
  return (CHOICES[kind] as Record<string, InitChoice>)[chosen[kind]] ?? {};
}

function object(...members: (string | undefined)[]): string {
  const present = members.filter(Boolean);
  return present.length > 0 ? `{ ${present.join(', ')} }` : '{}';
}

function config(chosen: Chosen): string {
  const gateway = `    ${chosen.gateway}: ${object(choiceOf('gateway', chosen).settings)},\n`;
  return `import { defineConfig } from 'trunkline';
import { receptionist } from './agent.ts';

export default defineConfig({
  // For real calls: the https address of a proxy or tunnel in front of this server.
  // publicUrl: 'https://voice.example.com',
  gateways: {
${chosen.gateway === 'browser' ? '' : gateway}    // The call page. On a public address it needs a secret, or must go.
    browser: {},
  },
  agents: { default: receptionist },
});
`;
}

function agent(chosen: Chosen): string {
  const provider = (stage: Kind) => object(`provider: '${chosen[stage]}'`, choiceOf(stage, chosen).settings);
  return `import { defineAgent } from 'trunkline';
import { takeMessage } from './tools.ts';

export const receptionist = defineAgent({
  greeting: 'Hello, you have reached the front desk. How can I help?',
  instructions: 'You answer the phone for a small office. Reply in one or two short sentences.',
  stt: ${provider('stt')},
  llm: ${provider('llm')},
  tts: ${provider('tts')},
  // A turn that matches a route is answered at once. Any other goes to the LLM.
  routes: {
    hours: { pattern: /\\b(open|close|hours)\\b/i, say: 'We are open from nine to five, Monday to Friday.' },
    message: {
      pattern: /\\bplease tell\\b/i,
      async run(turn) {
        await turn.tool('take_message', { message: turn.text });
        turn.say('I will pass that on.');
      },
    },
  },
  tools: { take_message: takeMessage, hang_up: { builtIn: 'hangUp' } },
});
`;
}

const TOOLS = `import { tool, z } from 'trunkline';

export const takeMessage = tool({
  description: 'Takes a message for someone in the office',
  parameters: z.object({ message: z.string() }),
  // The arguments are kept in the call's record. Send them to your own system from here.
  run: ({ message }, { call }) => {
    call.state.message = message;
    return 'The message was taken.';
  },
});
`;

const SCENARIO = `- name: tells the hours
  steps:
    - expect: front desk
    - say: When are you open?
    - expect: { route: hours, reply: nine to five }

- name: takes a message
  steps:
    - say: Please tell the manager that the delivery is late.
    - expect: { tool: take_message, reply: pass that on }

- name: hangs up after a goodbye
  # Stands in for the LLM, so that this needs no key.
  llm: [{ say: Goodbye!, tool: hang_up }]
  steps:
    - say: That is all, thank you.
    - expect: { reply: goodbye, ended: agent_hung_up }
`;

const TSCONFIG = {
  compilerOptions: {
    strict: true,
    target: 'es2023',
    module: 'preserve',
    types: ['node'],
    allowImportingTsExtensions: true,
    skipLibCheck: true,
    noEmit: true,
  },
};

export function variablesOf(chosen: Chosen): string[] {
  return [...new Set((Object.keys(CHOICES) as Kind[]).flatMap((kind) => choiceOf(kind, chosen).variables ?? []))];
}

/** A made-up gateway secret lets the project start, and take `trunkline call`, before there is an account. */
function dotEnv(chosen: Chosen): string {
  const madeUp = choiceOf('gateway', chosen).variables ?? [];
  const line = (name: string) =>
    madeUp.includes(name)
      ? `# Made up, for calls from this machine. For real ones, replace it with your account's.\n${name}=${randomBytes(32).toString('base64')}\n`
      : `${name}=\n`;
  return variablesOf(chosen).map(line).join('');
}

/** File contents by path. */
export function projectFiles(chosen: Chosen): Record<string, string> {
  return {
    'trunkline.config.ts': config(chosen),
    'agent.ts': agent(chosen),
    'tools.ts': TOOLS,
    'scenarios/front-desk.yaml': SCENARIO,
    '.env.example': `# Copy to .env, which Trunkline reads from beside its config.\n${variablesOf(chosen)
      .map((name) => `${name}=\n`)
      .join('')}`,
    '.env': dotEnv(chosen),
    'tsconfig.json': `${JSON.stringify(TSCONFIG, null, 2)}\n`,
    '.gitignore': 'node_modules\ndata\n.env\n',
  };
}
