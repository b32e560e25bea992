import type { Tool } from '@trunkline/conversation';
import type { ParsedMcpServer } from '../tool-config.ts';
import { type McpHost, McpServer } from './mcp-server.ts';

type Configs = Readonly<Record<string, ParsedMcpServer>>;

const keyOf = (name: string, config: ParsedMcpServer) => name + JSON.stringify(config);

/** A worker's MCP servers. Calls with equal settings share one, which is closed when the last of them is done. */
export class McpPool {
  readonly #host: McpHost;
  readonly #servers = new Map<string, McpServer>();
  readonly #closing = new Set<Promise<void>>();

  constructor(host: McpHost) {
    this.#host = host;
  }

  /** These servers stay open between calls. They are connected by `prepare`. */
  pin(configs: Configs): void {
    for (const server of this.#serversFor(configs)) server.acquire();
  }

  async prepare(): Promise<void> {
    await Promise.all([...this.#servers.values()].map((server) => server.prepare()));
  }

  /** Starts to connect to these servers, and holds them open until the returned function is called. */
  acquire(configs: Configs): () => void {
    const releases = this.#serversFor(configs).map((server) => {
      void server.tryToConnect();
      return server.acquire();
    });
    return () => {
      for (const release of releases.splice(0)) release();
    };
  }

  /** Lists the tools of servers that are acquired. A late reply of an ended call thus opens no connection. */
  async tools(configs: Configs): Promise<Tool[]> {
    const lists = Object.entries(configs).map(
      ([name, config]) => this.#servers.get(keyOf(name, config))?.tools() ?? [],
    );
    return (await Promise.all(lists)).flat();
  }

  async close(): Promise<void> {
    for (const [key, server] of this.#servers) this.#remove(key, server);
    await Promise.all(this.#closing);
  }

  #serversFor(configs: Configs): McpServer[] {
    return Object.entries(configs).map(([name, config]) => {
      const key = keyOf(name, config);
      const server: McpServer =
        this.#servers.get(key) ?? new McpServer(name, config, this.#host, () => this.#remove(key, server));
      this.#servers.set(key, server);
      return server;
    });
  }

  #remove(key: string, server: McpServer): void {
    if (this.#servers.get(key) !== server) return;
    this.#servers.delete(key);
    const closing = server.close().finally(() => this.#closing.delete(closing));
    this.#closing.add(closing);
  }
}
