import { once } from 'node:events';
import { createServer, type Server } from 'node:http';
import type { AddressInfo } from 'node:net';

const REQUEST_TIMEOUT_MS = 10_000;
/** This is longer than load balancers' usual 60 s, so that none sends a webhook on a connection as it closes. */
const KEEP_ALIVE_MS = 75_000;
const BACKLOG = 4096;

const FIXES: Record<string, (setting: string) => string> = {
  EADDRINUSE: (setting) => `it is in use. Stop the program that has it, or set ${setting}port to another`,
  EACCES: (setting) => `this user may not. Set ${setting}port to 1024 or more`,
  EADDRNOTAVAIL: (setting) => `this machine has no such address. Correct ${setting}host`,
  ENOTFOUND: (setting) => `the name is unknown. Correct ${setting}host`,
};

export interface HttpListener {
  readonly server: Server;
  /** The URL at which processes on this machine reach the server. */
  readonly url: string;
}

export function listenError({ host, port }: { host: string; port: number }, setting: string, cause: unknown): Error {
  const { code = '', message } = cause as NodeJS.ErrnoException;
  return new Error(`Cannot listen on ${host}:${port}: ${FIXES[code]?.(setting) ?? message}.`, { cause });
}

/** `setting` is what comes before `host` and `port` in the config, for the error message. */
export async function listen({ host, port }: { host: string; port: number }, setting: string): Promise<HttpListener> {
  const server = createServer({
    requestTimeout: REQUEST_TIMEOUT_MS,
    connectionsCheckingInterval: 1000,
    keepAliveTimeout: KEEP_ALIVE_MS,
  });
  try {
    await once(server.listen({ host, port, backlog: BACKLOG }), 'listening');
  } catch (cause) {
    throw listenError({ host, port }, setting, cause);
  }
  const reachable = host === '0.0.0.0' || host === '::' ? '127.0.0.1' : host.includes(':') ? `[${host}]` : host;
  return { server, url: `http://${reachable}:${(server.address() as AddressInfo).port}` };
}
