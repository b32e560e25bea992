import type { JsonObject, Tool, ToolContext } from '@trunkline/conversation';
import { z } from 'zod';
import type { FunctionTool } from './tool.ts';

const MAX_RESULT_BYTES = 64 * 1024;

const common = {
  description: z.string().min(1).describe('Tells the model what the tool does and when to use it.'),
  timeoutMs: z.int().positive().default(10_000).describe('After this long the model is told that the tool failed.'),
};

const httpTool = z.strictObject({
  ...common,
  parameters: z
    .record(z.string(), z.json())
    .default({ type: 'object', properties: {} })
    .describe('A JSON Schema of the arguments.'),
  url: z.url({ protocol: /^https?$/ }).describe('Is sent the arguments as a JSON POST.'),
  headers: z.record(z.string(), z.string()).default({}).describe('Sent with each request.'),
});

const functionTool = z.strictObject({
  ...common,
  parameters: z.instanceof(z.ZodObject, { error: 'expected a zod object schema' }).default(z.object({})),
  run: z.custom<FunctionTool['run']>((run) => typeof run === 'function', 'expected a function'),
});

export const toolsConfig = z
  .record(
    z.string().regex(/^[\w-]{1,64}$/, 'a name has up to 64 letters, digits, _ and -'),
    z.union([httpTool, functionTool]),
  )
  .default({})
  .describe('What the model may call, by name.');

type HttpToolConfig = z.output<typeof httpTool>;

async function post({ url, headers }: HttpToolConfig, input: JsonObject, context: ToolContext): Promise<unknown> {
  const response = await fetch(url, {
    method: 'POST',
    headers: {
      'content-type': 'application/json',
      'idempotency-key': context.idempotencyKey,
      'trunkline-call-id': context.call.id,
      ...headers,
    },
    body: JSON.stringify(input),
    signal: context.signal,
  });
  const chunks: Uint8Array[] = [];
  let length = 0;
  for await (const chunk of response.body ?? []) {
    length += chunk.length;
    if (length > MAX_RESULT_BYTES) throw new Error(`The answer is over ${MAX_RESULT_BYTES} bytes.`);
    chunks.push(chunk);
  }
  const text = Buffer.concat(chunks).toString();
  if (!response.ok) throw new Error(`HTTP ${response.status}: ${text.slice(0, 500)}`);
  return text && response.headers.get('content-type')?.includes('json') ? JSON.parse(text) : text;
}

export function createTools(configs: z.output<typeof toolsConfig>): Tool[] {
  return Object.entries(configs).map(([name, config]) => {
    const { description, timeoutMs } = config;
    if ('url' in config) {
      return {
        name,
        description,
        timeoutMs,
        parameters: config.parameters,
        run: (input, context) => post(config, input, context),
      };
    }
    const { $schema: _dialect, ...parameters } = z.toJSONSchema(config.parameters, { io: 'input' });
    return {
      name,
      description,
      timeoutMs,
      parameters: parameters as JsonObject,
      async run(input, context) {
        const parsed = config.parameters.safeParse(input);
        if (!parsed.success) throw new Error(z.prettifyError(parsed.error));
        return config.run(parsed.data, context);
      },
    };
  });
}
