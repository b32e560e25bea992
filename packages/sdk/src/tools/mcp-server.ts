import { setTimeout as sleep } from 'node:timers/promises';
import { type JsonObject, messageOf, type Tool, ToolError } from '@trunkline/conversation';
import type { ParsedMcpServer } from '../tool-config.ts';
import { checkerOf } from './json-schema.ts';
import type { McpConnection, McpToolDescription } from './mcp-client.ts';

const RETRY_MS = 5000;
/** How long after its first attempt to connect a server may hold up answers. */
const FIRST_WAIT_MS = 2000;

export interface McpHost {
  readonly folder?: string;
  warn(message: string): void;
}

/** One worker's connection to an MCP server, shared by its calls and made again when it breaks. */
export class McpServer {
  readonly #name: string;
  readonly #config: ParsedMcpServer;
  readonly #host: McpHost;
  #tools: readonly Tool[] | undefined;
  #connection: McpConnection | undefined;
  #connecting: Promise<McpConnection> | undefined;
  #firstWait: Promise<unknown> | undefined;
  #retryAt = 0;

  constructor(name: string, config: ParsedMcpServer, host: McpHost) {
    this.#name = name;
    this.#config = config;
    this.#host = host;
  }

  /** A command that fails is a mistake in the config. A service that is down must not keep the phones down. */
  async prepare(): Promise<void> {
    if ('command' in this.#config) await this.#connect();
    else await this.#tryToConnect();
  }

  /** None until the server has been reached once. */
  async tools(): Promise<readonly Tool[]> {
    if (this.#tools) return this.#tools;
    const attempt = this.#tryToConnect();
    this.#firstWait ??= Promise.race([attempt, sleep(FIRST_WAIT_MS, undefined, { ref: false })]);
    await this.#firstWait;
    return this.#tools ?? [];
  }

  async close(): Promise<void> {
    await this.#connection?.close();
  }

  async #tryToConnect(): Promise<void> {
    if (this.#connecting || performance.now() < this.#retryAt) return;
    await this.#connect().catch((error) => this.#host.warn(`${messageOf(error)} Calls go on without its tools.`));
  }

  async #connect(): Promise<McpConnection> {
    if (this.#connection?.open) return this.#connection;
    this.#connecting ??= this.#open().finally(() => {
      this.#connecting = undefined;
    });
    return this.#connecting;
  }

  async #open(): Promise<McpConnection> {
    const broken = this.#connection;
    const { timeoutMs, tools: wanted } = this.#config;
    // Other calls' requests on it may still be answered.
    if (broken) setTimeout(() => void broken.close().catch(() => {}), timeoutMs).unref();
    this.#connection = undefined;
    try {
      const connection = await (await import('./mcp-client.ts')).connectMcp(this.#config, this.#host.folder);
      const names = connection.tools.map(({ name }) => name);
      const missing = wanted?.find((name) => !names.includes(name));
      if (missing) {
        await connection.close();
        throw new Error(`it has no tool named ${missing}, only: ${names.join(', ')}`);
      }
      this.#tools = connection.tools
        .filter(({ name }) => wanted?.includes(name) ?? true)
        .map((tool) => this.#wrap(tool));
      this.#connection = connection;
      return connection;
    } catch (error) {
      this.#retryAt = performance.now() + RETRY_MS;
      throw new ToolError(`The MCP server "${this.#name}" cannot be used: ${messageOf(error).slice(0, 500)}.`);
    }
  }

  #wrap({ name, description, inputSchema }: McpToolDescription): Tool {
    const { timeoutMs, filler } = this.#config;
    const { $schema: _dialect, ...parameters } = inputSchema as JsonObject;
    return {
      name: `${this.#name}_${name}`.replace(/[^\w-]/g, '_').slice(0, 64),
      ...{ description: description ?? name, parameters, timeoutMs, filler },
      problemWith: checkerOf(parameters),
      run: async (input, { signal }) => (await this.#connect()).call(name, input, { signal, timeout: 2 * timeoutMs }),
    };
  }
}
