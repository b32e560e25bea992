import { setTimeout as sleep } from 'node:timers/promises';
import {
  type CallToolResult,
  Client,
  ProtocolError,
  SdkError,
  SdkErrorCode,
  StreamableHTTPClientTransport,
} from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { ToolError } from '@trunkline/conversation';
import { type Json, type JsonObject, messageOf, secretRedactor } from '@trunkline/core';
import type { ParsedMcpServer } from '../tool-config.ts';
import { networkError } from './http.ts';

export interface McpToolDescription {
  readonly name: string;
  readonly description?: string | undefined;
  readonly inputSchema: object;
}

export interface McpConnection {
  readonly tools: readonly McpToolDescription[];
  /** False once the server has gone, or has forgotten this client. */
  readonly open: boolean;
  call(name: string, input: JsonObject, options: { signal: AbortSignal; timeout: number }): Promise<Json>;
  close(): Promise<void>;
}

/** A command such as `npx` may first have to fetch the server. */
const CONNECT_MS = { command: 60_000, url: 5000 };

function failureOf(error: unknown, conceal: (text: string) => string): ToolError {
  if (error instanceof ProtocolError) return new ToolError(conceal(error.message));
  if (!(error instanceof SdkError)) return networkError(error);
  if (error.code === SdkErrorCode.InvalidResult)
    return new ToolError("The MCP server's answer is not a valid result.", { outcome: 'unknown' });
  const status = Number(Object(error).status);
  const refused = error.code === SdkErrorCode.NotConnected || (status >= 400 && status < 500);
  return new ToolError(`The MCP server failed (${status || error.code}).`, { outcome: refused ? 'error' : 'unknown' });
}

function resultOf(
  { content, isError, structuredContent }: CallToolResult,
  conceal: ReturnType<typeof secretRedactor>,
): Json {
  const text = content.flatMap((part) => (part.type === 'text' ? part.text : [])).join('\n');
  if (isError) throw new ToolError(conceal(text));
  const concealed = (_key: string, value: Json) => (typeof value === 'string' ? conceal(value, 'result') : value);
  try {
    return JSON.parse(JSON.stringify(structuredContent ?? null), concealed) ?? conceal(text, 'result');
  } catch {
    // The structured result is nested too deeply to walk. The tool has succeeded all the same.
    return conceal(text, 'result');
  }
}

/** Connects and reads the list of tools. An abort before that is done ends the attempt, and its process. */
async function start(
  config: ParsedMcpServer,
  folder: string | undefined,
  signal: AbortSignal,
  mode: 'legacy' | 'auto',
) {
  signal.throwIfAborted();
  const client = new Client({ name: 'trunkline', version: '1' }, { versionNegotiation: { mode } });
  const transport =
    'url' in config
      ? new StreamableHTTPClientTransport(new URL(config.url), { requestInit: { headers: config.headers } })
      : new StdioClientTransport({ command: config.command, args: config.args, env: config.env, cwd: folder });
  const timeout = CONNECT_MS['url' in config ? 'url' : 'command'];
  const abort = () => void transport.close();
  signal.addEventListener('abort', abort);
  try {
    await client.connect(transport, { timeout, signal });
    const { tools } = await client.listTools(undefined, { timeout, signal });
    return { client, transport, tools };
  } catch (error) {
    await client.close();
    throw error;
  } finally {
    signal.removeEventListener('abort', abort);
  }
}

/**
 * A command is greeted with `initialize` first, and probed for a newer protocol only if it refuses that. A probe costs
 * a second process, and a server that ignores it cannot be told from one that is slow to start.
 */
function negotiate(config: ParsedMcpServer, folder: string | undefined, signal: AbortSignal) {
  if ('url' in config) return start(config, folder, signal, 'auto');
  return start(config, folder, signal, 'legacy').catch((error) =>
    error instanceof ProtocolError ? start(config, folder, signal, 'auto') : Promise.reject(error),
  );
}

/** This module is the only one that loads the MCP SDK. */
export async function connectMcp(
  config: ParsedMcpServer,
  folder: string | undefined,
  signal: AbortSignal,
): Promise<McpConnection> {
  const conceal = secretRedactor(
    'url' in config ? { url: config.url, fields: config.headers } : { fields: config.env },
  );
  const { client, transport, tools } = await negotiate(config, folder, signal).catch((error) =>
    Promise.reject(new Error(conceal(messageOf(error)))),
  );
  let open = true;
  client.onclose = () => {
    open = false;
  };
  return {
    tools,
    get open() {
      return open;
    },
    async call(name, input, options) {
      // Given an output schema, the SDK would throw for a result that breaks it, although the tool has done its work.
      const { inputSchema = { type: 'object' } } = tools.find((tool) => tool.name === name) ?? {};
      const toolDefinition = { name, inputSchema };
      const result = await client
        .callTool({ name, arguments: input }, { ...options, toolDefinition })
        .catch((error) => {
          const answered = error instanceof ProtocolError || Object(error).code === SdkErrorCode.InvalidResult;
          if (!answered && !options.signal.aborted) open = false;
          throw failureOf(error, conceal);
        });
      return resultOf(result, conceal);
    },
    async close() {
      // A server at a URL keeps its side of a session until it is told that the session is over.
      if (transport instanceof StreamableHTTPClientTransport)
        await Promise.race([transport.terminateSession().catch(() => {}), sleep(CONNECT_MS.url, null, { ref: false })]);
      await client.close();
    },
  };
}
