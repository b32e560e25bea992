import { execFile } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, readFileSync, renameSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { promisify } from 'node:util';
import { Validator } from '@cfworker/json-schema';
import { gatewaysConfig } from '@trunkline/gateways';
import { llmConfig, sttConfig, ttsConfig } from '@trunkline/providers';
import { CHOICES } from '../apps/cli/src/catalogue-data.ts';
import { makeFolder, ROOT, runCli, startCluster } from './support/cluster.ts';
import { freePort } from './support/ports.ts';
import { startPostgres } from './support/postgres.ts';
import { startRedis } from './support/redis.ts';
import {
  ask,
  configFor,
  dial,
  dialUntilAdmitted,
  spoken,
  startProviders,
  startRig,
  withCleanUp,
} from './support/rig.ts';
import { until } from './support/until.ts';

function emptyFolder(own, files) {
  const cwd = makeFolder(files);
  own({ close: () => rmSync(cwd, { recursive: true, force: true }) });
  return cwd;
}

function edit(file, from, to) {
  // As editors save: a new file takes the old one's name.
  writeFileSync(`${file}~`, readFileSync(file, 'utf8').replace(from, to));
  renameSync(`${file}~`, file);
}

test('init offers every gateway and provider', () => {
  const names = (union) => union.options.map(({ shape }) => shape.provider.value).sort();
  const offered = Object.fromEntries(
    Object.entries(CHOICES).map(([kind, choices]) => [kind, Object.keys(choices).sort()]),
  );
  expect(offered).toEqual({
    gateway: Object.keys(gatewaysConfig.shape).sort(),
    stt: names(sttConfig),
    // An AI SDK model needs a package of the user's choice.
    llm: [...names(llmConfig).filter((name) => name !== 'ai-sdk'), 'none'].sort(),
    // OpenAI has no current speech model, so that adapter is for other servers, which need an address.
    tts: names(ttsConfig).filter((name) => name !== 'openai'),
  });
});

test.concurrent.each(Object.keys(CHOICES.gateway).map((gateway, index) => [gateway, index]))(
  "a new project for %s passes its own tests, once it has .env.example's variables",
  (gateway, index) =>
    withCleanUp(async (own) => {
      const cwd = emptyFolder(own);
      const pick = (kind) => [`--${kind}`, Object.keys(CHOICES[kind])[index % Object.keys(CHOICES[kind]).length]];
      expect(
        await runCli(['init', '--gateway', gateway, ...['stt', 'llm', 'tts'].flatMap(pick)], { cwd }),
      ).toMatchObject({ code: 0 });
      writeFileSync(join(cwd, '.env'), readFileSync(join(cwd, '.env'), 'utf8').replace(/(?<=^\w+=)$/gm, 'set'));
      // An agent connects to its LLM ahead of need, and a test must not reach the vendor or this machine's own Ollama.
      const { url } = own(await startProviders()).agent.llm;
      edit(join(cwd, 'agent.ts'), /llm: \{(?! provider: 'local')/, `llm: { url: '${url}',`);
      expect(await runCli(['test'], { cwd })).toMatchObject({ code: 0, stderr: '' });
    })(),
);

test.concurrent(
  'a new project type-checks, takes a call, takes an edit in mid-call, and is never overwritten',
  withCleanUp(async (own) => {
    const folder = makeFolder();
    await runCli(['init'], { cwd: folder });
    mkdirSync(join(folder, 'node_modules'));
    symlinkSync(ROOT, join(folder, 'node_modules/trunkline'));
    symlinkSync(join(ROOT, 'node_modules/@types'), join(folder, 'node_modules/@types'));
    expect((await promisify(execFile)(join(ROOT, 'node_modules/.bin/tsc'), { cwd: folder })).stdout).toBe('');

    const providers = own(await startProviders({ transcript: () => 'When are you open?' }));
    const agentFile = join(folder, 'agent.ts');
    edit(
      agentFile,
      /stt:.*llm:.*?tts:.*?\n/s,
      `...${JSON.stringify({ ...providers.agent, llm: 'none' })}, limits: { idlePromptMs: 600_000, silenceMs: 900_000 },\n`,
    );
    const cluster = own(await startCluster(null, { folder, args: ['--watch', '--port', '0', '--admin-port', '0'] }));
    const caller = await dialUntilAdmitted(own, cluster);
    await caller.waitForReply();
    edit(agentFile, 'routes: {', 'routes: {{');
    await until(() => /restart was refused.*agent\.ts:\d+/.test(cluster.output));
    edit(join(folder, 'knowledge.md'), 'nine to five', 'ten to six');
    edit(agentFile, 'routes: {{', 'routes: {');
    await until(() => cluster.output.includes('Restarted'), 40_000);
    await ask(caller);
    await until(async () =>
      spoken(await cluster.get(`/v1/calls/${caller.callId}`), 'agent_said')
        .at(-1)
        .includes('ten to six'),
    );
    expect(await cluster.cli('init')).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('would be overwritten'),
    });
  }),
);

async function doctor(own, config) {
  const cwd = emptyFolder(own, { 'trunkline.config.json': JSON.stringify({ gateways: { browser: {} }, ...config }) });
  const { code, stdout } = await runCli(['doctor', '--json'], { cwd });
  return {
    code,
    stdout,
    findings: Object.fromEntries(JSON.parse(stdout).map((finding) => [finding.subject, finding])),
  };
}

test.concurrent(
  'doctor passes what works',
  withCleanUp(async (own) => {
    const redis = own(await startRedis());
    const { cluster, providers } = await startRig(own);
    const { code, findings } = await doctor(
      own,
      configFor(providers, {
        redisUrl: redis.url,
        databaseUrl: own(await startPostgres()).url,
        publicUrl: cluster.publicUrl,
        maxCallsPerWorker: 10,
      }),
    );
    expect(code).toBe(0);
    expect(findings.publicUrl.detail).toMatch(/reaches Trunkline/);
    for (const server of ['Redis', 'PostgreSQL']) expect(findings[server].detail).toMatch(/version \d/);
    for (const stage of ['llm (openai)', 'tts (cartesia)'])
      expect(findings[`default.${stage}`].detail).toMatch(/\d+ ms/);
    expect(findings['default.stt (deepgram)'].status).toBe('ok');
  }),
);

test.concurrent(
  'doctor names each thing that is wrong, with its fix and without its secret',
  withCleanUp(async (own) => {
    const providers = own(await startProviders({ apiKey: 'right' }));
    const agent = Object.fromEntries(
      Object.entries(providers.agent).map(([stage, config]) => [stage, { ...config, apiKey: 'wrong-secret' }]),
    );
    const judge = { sample: 1, criteria: { polite: 'It is polite.' }, llm: { ...agent.llm, model: 'larger' } };
    const nowhere = `127.0.0.1:${await freePort()}`;
    const { code, findings, stdout } = await doctor(own, {
      agents: { default: { ...agent, judge } },
      redisUrl: `redis://:wrong-secret@${nowhere}`,
      publicUrl: `http://${nowhere}`,
      modelsDir: 'empty',
      maxCallsPerWorker: 1e9,
    });
    const { config, ...others } = findings;
    expect([code, config.status, Object.keys(others).length]).toEqual([1, 'ok', 8]);
    for (const finding of Object.values(others))
      expect(finding).toMatchObject({ status: expect.not.stringMatching(/ok/), fix: expect.any(String) });
    expect(findings['default.stt (deepgram)'].fix).toMatch(/key/);
    expect(findings['default.judge.llm (openai)'].fix).toMatch(/key/);
    expect(stdout).not.toContain('wrong-secret');
  }),
);

test.concurrent(
  'doctor names knowledge that cannot be read',
  withCleanUp(async (own) => {
    const providers = own(await startProviders());
    const { code, findings } = await doctor(own, configFor(providers, { agent: { knowledge: 'lost.md' } }));
    expect([code, findings.knowledge.detail]).toEqual([1, expect.stringMatching(/lost\.md.*no such file/)]);
  }),
);

test.concurrent(
  'doctor reports a model that is gone, one that is going, and one that cannot take tools',
  withCleanUp(async (own) => {
    const models = [{ id: 'current' }, { id: 'going', shutdownDate: '2999-01-14' }, { id: 'gpt-6-astra' }];
    const providers = own(await startProviders({ models }));
    const llm = ['current', 'going', 'gone', 'gpt-6-astra'].map((model) => ({ ...providers.agent.llm, model }));
    const agent = { llm, stt: providers.configs.stt.openai, tools: { end: { builtIn: 'hangUp' } } };
    const { code, stdout } = await doctor(own, configFor(providers, { agent }));
    const reported = JSON.parse(stdout).filter(
      ({ subject, detail }) => /openai/.test(subject) && !/\d ms/.test(detail),
    );
    expect(code).toBe(1);
    expect(reported.map(({ status, detail }) => `${status}: ${detail}`)).toEqual([
      expect.stringMatching(/^problem: .*404/),
      expect.stringMatching(/^problem: .*Function tools/),
      'warning: its vendor does not list the model gpt-transcribe',
      'warning: the model going shuts down on 2999-01-14',
      'problem: its vendor does not list the model gone',
    ]);
  }),
);

test.concurrent('the JSON Schema agrees with the config, and holds no secret from the environment', async () => {
  const env = Object.fromEntries(
    Object.values(CHOICES)
      .flatMap(Object.values)
      .flatMap(({ variables = [] }) => variables.map((name) => [name, 'from-env'])),
  );
  const { stdout } = await runCli(['schema'], {
    env: { ...env, TRUNKLINE_BROWSER_SECRET: 'from-env', TWILIO_ACCOUNT_SID: 'from-env' },
  });
  const accepts = (config) =>
    new Validator(JSON.parse(stdout), '2020-12').validate({ gateways: { twilio: {} }, ...config }).valid;
  expect(stdout).not.toContain('from-env');
  expect((await runCli(['schema'], { env: { TRUNKLINE_BROWSER_SECRET: '' } })).stdout).toBe(stdout);
  expect(
    accepts({ agents: { default: { stt: [{ provider: 'deepgram' }], routes: { a: { pattern: 'x', say: 'Hi' } } } } }),
  ).toBe(true);
  expect(accepts({ agents: { default: { stt: { provider: 'nobody' } } } })).toBe(false);
  expect(accepts({ agents: { default: { greting: 'Hi' } } })).toBe(false);
});

test.concurrent(
  'a call becomes one trace of its turns, stages and tools, with nothing that was said',
  withCleanUp(async (own) => {
    const spans = [];
    const collector = createServer(async (request, response) => {
      spans.push(
        ...(await json(request)).resourceSpans.flatMap(({ scopeSpans }) => scopeSpans.flatMap((scope) => scope.spans)),
      );
      response.end('{}');
    });
    await once(own(collector).listen(0, '127.0.0.1'), 'listening');
    const { cluster } = await startRig(own, {
      script: { reply: () => ({ text: 'Certainly.', toolCalls: [{ name: 'bye', arguments: {} }] }) },
      config: { tracing: {}, agent: { tools: { bye: { builtIn: 'hangUp' } } } },
      files: { '.env': `OTEL_EXPORTER_OTLP_ENDPOINT=http://127.0.0.1:${collector.address().port}` },
    });
    await ask(await dial(own, cluster));
    await until(() => spans.some(({ name }) => name === 'call'));
    const parents = spans.map(({ name, parentSpanId }) => [
      name,
      spans.find(({ spanId }) => spanId === parentSpanId)?.name,
    ]);
    expect(Object.fromEntries(parents)).toEqual({
      call: undefined,
      turn: 'call',
      stt: 'turn',
      llm: 'turn',
      tts: 'turn',
      'tool bye': 'call',
    });
    expect(JSON.stringify(spans)).not.toMatch(/Question|Certainly|2025550100/);

    writeFileSync(join(cluster.folder, '.env'), '');
    expect((await cluster.cli('restart')).stderr).toMatch(/cannot change the OTEL_ variables/);
  }),
);
