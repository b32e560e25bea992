// Holds the manual to the product: its code, configs, command lines, links and list of settings.
import { execFileSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { configJsonSchema, configSchema, validate } from '@trunkline/sdk/runtime';
import { parseScenario } from '@trunkline/simulator/scenario';
import GithubSlugger from 'github-slugger';
import { marked } from 'marked';
import { parse } from 'yaml';
import { ROOT, runCli } from './support/cluster.ts';
import { expectCurrent, typeErrors, vendorVariables } from './support/manual.ts';

function readPage(path) {
  const text = readFileSync(join(ROOT, path), 'utf8');
  const tokens = [];
  marked.walkTokens(marked.lexer(text), (token) => void tokens.push(token));
  const slugger = new GithubSlugger();
  const anchors = tokens.filter(({ type }) => type === 'heading').map(({ text }) => slugger.slug(text));
  return { path, text, tokens, anchors };
}

const pages = execFileSync('git', ['ls-files', '--cached', '--others', '--exclude-standard', '*.md'], { cwd: ROOT })
  .toString()
  .split('\n')
  .filter((path) => path && existsSync(join(ROOT, path)))
  .map(readPage);
const pageAt = (path) => pages.find((page) => page.path === path);
const tokensWhere = (wanted) =>
  pages.flatMap(({ path, tokens }) => tokens.filter(wanted).map((token) => ({ path, ...token })));
const blocks = (...languages) => tokensWhere(({ type, lang }) => type === 'code' && languages.includes(lang));

describe('code', () => {
  /** What the samples take to be the reader's own. */
  const READERS_OWN = `declare global {
    function customerName(number: string): Promise<string>;
    const diary: { add(...details: unknown[]): Promise<string> };
    const crm: { log(...details: unknown[]): void };
    const secret: string, rawBody: string, request: { headers: Record<string, string> };
  }`;

  test('type-checks against the built package', async () => {
    const files = blocks('ts', 'js').map(({ path, text }, index) => {
      // A block may name its file in its first line, and may be only some of an agent's settings.
      const name = /^\/\/ ([\w.-]+\.ts)\n/.exec(text)?.[1] ?? `${path.replaceAll('/', '-')}-${index}.ts`;
      return [name, /^\w+: /.test(text) ? `import { defineAgent } from 'trunkline'; defineAgent({${text}\n});` : text];
    });
    expect(await typeErrors(Object.fromEntries([...files, ['readers-own.ts', READERS_OWN]]))).toBe('');
  });
});

describe('YAML', () => {
  const BASE = { gateways: { browser: {} }, agents: { default: {} } };
  const samples = blocks('yaml').flatMap(({ path, text }) => text.split(/^# or$/m).map((sample) => [path, sample]));
  beforeAll(() => void Object.assign(process.env, vendorVariables()));

  test.each(samples)('in %s is a scenario, or part of a config or of an agent', (path, sample) => {
    const value = parse(sample.replaceAll('…', 'a'.repeat(40)));
    if ([value].flat()[0].steps) return void [value].flat().map((scenario) => parseScenario(scenario, path));
    const isTopLevel = Object.keys(value).every((key) => key in configSchema.shape);
    validate(configSchema, { ...BASE, ...(isTopLevel ? value : { agents: { default: value } }) }, sample);
  });
});

test('command lines name real commands and flags', async () => {
  const helps = new Map();
  async function helpOf(command) {
    if (!helps.has(command.join())) helps.set(command.join(), (await runCli([...command, '--help'])).stdout);
    return helps.get(command.join());
  }
  const COMMAND_LINE = /(?:^|npx |taskset -c \S+ |exec \w+ )trunkline ([^#|\n]+)/gm;
  const lines = [...blocks('sh'), ...tokensWhere(({ type }) => type === 'codespan')].flatMap(({ path, text }) =>
    [...text.replaceAll('\\\n', '').matchAll(COMMAND_LINE)].map(([, line]) => ({ path, line })),
  );
  const problems = [];
  for (const { path, line } of lines) {
    const command = [];
    for (const word of line.match(/[^\s[\]]+/g)) {
      const help = await helpOf(command);
      const [options, commands] = help.split(/^Commands:$/m);
      if (/^--?[a-z]/.test(word)) {
        if (!options.match(/(?<=^ {2}|, )--?[\w-]+/gm).includes(word.split('=')[0]))
          problems.push(`${path}: ${word} in ${line}`);
      } else if (commands?.match(/(?<=^ {2})[\w-]+/gm).includes(word)) command.push(word);
      else if (commands && /^[a-z]/.test(word)) problems.push(`${path}: ${word} in ${line}`);
    }
  }
  expect(lines.length).toBeGreaterThan(20);
  expect(problems).toEqual([]);
});

test('links and their anchors resolve', () => {
  const links = tokensWhere(({ href }) => href && !/^\w+:/.test(href));
  const broken = links.filter(({ path, href }) => {
    const [file, anchor] = href.split('#');
    const target = file ? join(dirname(path), file) : path;
    return anchor ? !pageAt(target)?.anchors.includes(anchor) : !existsSync(join(ROOT, target));
  });
  expect(broken.map(({ path, href }) => `${path}: ${href}`)).toEqual([]);
});

test('the README leads to every page', () => {
  const linked = pageAt('README.md').tokens.flatMap(({ href }) => href ?? []);
  const manual = pages.map(({ path }) => path).filter((path) => /^docs\/[^/]+$/.test(path));
  expect(manual.filter((path) => !linked.includes(path))).toEqual([]);
});

describe('settings', () => {
  /** The reference points to these pages, and does not repeat them. */
  const DESCRIBED_IN = {
    redisUrl: 'deploying.md#redis',
    inference: 'local-models.md#settings',
    records: 'records.md',
    gateways: 'gateways/README.md',
    outbound: 'outbound.md',
    failover: 'providers/README.md#failover',
    agents: '#an-agent',
  };
  const OF_AGENT_IN = {
    turnTaking: 'conversation.md#turn-taking',
    bargeIn: 'conversation.md#barge-in',
    limits: 'conversation.md#limits-and-faults',
    intents: 'agents.md#intents',
    stt: 'providers/README.md#speech-to-text',
    llm: 'providers/README.md#language-models',
    tts: 'providers/README.md#text-to-speech',
    sts: 'speech-to-speech.md',
    routes: 'agents.md#routes',
    tools: 'agents.md#tools',
    mcpServers: 'agents.md#mcp-servers',
    hooks: 'agents.md#hooks',
  };
  const schema = configJsonSchema();

  function rows({ properties }, describedIn, prefix = '') {
    return Object.entries(properties).flatMap(([key, setting]) => {
      const name = prefix + key;
      const page = describedIn[name];
      const meaning = setting.description?.replace(/\.?$/, '.') ?? '';
      const shown = page || typeof setting.default === 'object' || setting.default === '' ? undefined : setting.default;
      const link = page ? ` [More](${page})` : '';
      const row = `| \`${name}\` | ${shown === undefined ? '' : `\`${shown}\``} | ${(meaning + link).trim()} |`;
      if (page || !setting.properties) return row;
      // A group that is there by default needs no row of its own.
      return [...(setting.default ? [] : [row]), ...rows(setting, describedIn, `${name}.`)];
    });
  }

  test('the reference is current', () => {
    const table = (...of) => ['| Setting | Default | Meaning |', '|---|---|---|', ...rows(...of)];
    expectCurrent('docs/reference/settings.md', 'node', table(schema, DESCRIBED_IN));
    const agent = schema.properties.agents.additionalProperties.anyOf.find(({ properties }) => properties);
    expectCurrent('docs/reference/settings.md', 'agent', table(agent, OF_AGENT_IN));
  });

  test('the manual names every one', () => {
    const names = new Set();
    JSON.stringify(schema, (_key, value) => {
      if (value?.type === 'object') for (const name of Object.keys(value.properties ?? {})) names.add(name);
      return value;
    });
    const code = tokensWhere(({ type }) => type === 'code' || type === 'codespan').map(({ text }) => text);
    const words = new Set(code.join(' ').match(/\w+/g));
    expect([...names].filter((name) => !words.has(name))).toEqual([]);
  });
});
