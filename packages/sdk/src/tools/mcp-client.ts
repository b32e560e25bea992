import {
  Client,
  ProtocolError,
  SdkError,
  SdkErrorCode,
  StreamableHTTPClientTransport,
} from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { concealer, type Json, type JsonObject, messageOf, ToolError } from '@trunkline/conversation';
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
  const status = Number(Object(error).status);
  const refused = error.code === SdkErrorCode.NotConnected || (status >= 400 && status < 500);
  return new ToolError(`The MCP server failed (${status || error.code}).`, { outcome: refused ? 'error' : 'unknown' });
}

/** This module is the only one that loads the MCP SDK. */
export async function connectMcp(config: ParsedMcpServer, folder: string | undefined): Promise<McpConnection> {
  const client = new Client({ name: 'trunkline', version: '1' }, { versionNegotiation: { mode: 'auto' } });
  const transport =
    'url' in config
      ? new StreamableHTTPClientTransport(new URL(config.url), { requestInit: { headers: config.headers } })
      : new StdioClientTransport({ command: config.command, args: config.args, env: config.env, cwd: folder });
  const timeout = CONNECT_MS['url' in config ? 'url' : 'command'];
  const conceal = concealer('url' in config ? { url: config.url, fields: config.headers } : { fields: config.env });
  let open = true;
  try {
    await client.connect(transport, { timeout });
    client.onclose = () => {
      open = false;
    };
    const { tools } = await client.listTools(undefined, { timeout });
    return {
      tools,
      get open() {
        return open;
      },
      async call(name, input, options) {
        const result = await client.callTool({ name, arguments: input }, options).catch((error) => {
          if (!(error instanceof ProtocolError) && !options.signal.aborted) open = false;
          throw failureOf(error, conceal);
        });
        const text = result.content.flatMap((part) => (part.type === 'text' ? part.text : [])).join('\n');
        if (result.isError) throw new ToolError(conceal(text));
        const structured = JSON.stringify(result.structuredContent ?? null);
        const concealed = (_key: string, value: Json) => (typeof value === 'string' ? conceal(value, 'result') : value);
        return JSON.parse(structured, concealed) ?? conceal(text, 'result');
      },
      close: () => client.close(),
    };
  } catch (error) {
    await client.close();
    throw new Error(conceal(messageOf(error)));
  }
}
