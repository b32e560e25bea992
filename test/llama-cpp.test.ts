import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { defaultModelsDir, ensureModels, modelPath } from '@trunkline/inference/models';
import { createLlm, llmConfig } from '@trunkline/providers';
import { llmContract } from '@trunkline/simulator/contracts';
import { LLAMA_SERVER } from '../scripts/programs.js';
import { makeFolder, ROOT } from './support/cluster.ts';
import { writeGguf } from './support/gguf.ts';
import { freePort } from './support/ports.ts';
import { until } from './support/until.ts';

const MODEL = 'smollm2-135m';
const port = await freePort();
const config = {
  provider: 'openai',
  url: `http://127.0.0.1:${port}/v1`,
  apiKey: 'llama-key',
  model: MODEL,
  temperature: 0,
  maxTokens: 24,
};

async function ask(content, { tools = [], history = [], ...settings } = {}) {
  let text = '';
  const llm = createLlm(llmConfig.parse({ ...config, ...settings }), {});
  const result = await llm.complete(
    { messages: [...history, { role: 'user', content }], tools },
    (piece) => (text += piece),
    AbortSignal.timeout(25_000),
  );
  return { ...result, text };
}

describe('chat on a real llama.cpp server', () => {
  let folder, server, exited;

  beforeAll(async () => {
    const dir = defaultModelsDir();
    await ensureModels([MODEL], { dir });
    folder = makeFolder();
    const [full, gguf] = [join(folder, 'bf16.gguf'), join(folder, 'q8.gguf')];
    writeGguf(dirname(modelPath(dir, MODEL, 'config.json')), full);
    execFileSync(join(dirname(LLAMA_SERVER), 'llama-quantize'), [full, gguf, 'Q8_0', '1'], { stdio: 'ignore' });
    const template = join(ROOT, 'test/support/tools-template.jinja');
    const options = `--host 127.0.0.1 --port ${port} --api-key ${config.apiKey} --jinja --threads 1 --ctx-size 1024 --parallel 2 --offline`;
    server = spawn(LLAMA_SERVER, ['--model', gguf, '--chat-template-file', template, ...options.split(' ')], {
      stdio: 'ignore',
    });
    exited = once(server, 'exit');
    await until(async () => (await fetch(`http://127.0.0.1:${port}/health`)).ok, 60_000);
  }, 300_000);

  afterAll(async () => {
    server?.kill('SIGKILL');
    await exited;
    if (folder) rmSync(folder, { recursive: true });
  });

  // A model this small calls no tool of its own accord.
  test.each(llmContract(config, { broken: { ...config, apiKey: 'wrong' }, callsTools: false }))('$name', ({ run }) =>
    run(),
  );

  test('answers sensibly, and counts its tokens', async () => {
    const { text, usage } = await ask('What is the capital of France?');
    expect(text).toContain('Paris');
    expect(usage.inputTokens).toBeGreaterThan(10);
  });

  test('a tool call, led by two examples, arrives whole', async () => {
    const parameters = { type: 'object', properties: { guests: { enum: [4] } }, required: ['guests'] };
    const tools = [{ name: 'book_table', description: 'Books a table.', parameters }];
    const history = [2, 3].flatMap((guests) => [
      { role: 'user', content: `Book a table for ${guests}.` },
      {
        role: 'assistant',
        content: '',
        toolCalls: [{ id: `c${guests}`, name: 'book_table', arguments: JSON.stringify({ guests }) }],
      },
      { role: 'tool', toolCallId: `c${guests}`, content: 'ok' },
    ]);
    const { toolCalls } = await ask('Book a table for 4.', {
      tools,
      history,
      maxTokens: 60,
      extraBody: { tool_choice: 'required', parallel_tool_calls: false },
    });
    expect(toolCalls[0]).toMatchObject({ id: expect.stringMatching(/\w/), name: 'book_table' });
    expect(JSON.parse(toolCalls[0].arguments)).toEqual({ guests: 4 });
  });

  test('a prompt past the context is a fatal error that says so', async () => {
    await expect(ask('word '.repeat(2000))).rejects.toMatchObject({
      fatal: true,
      message: expect.stringMatching(/context/),
    });
  });
});
