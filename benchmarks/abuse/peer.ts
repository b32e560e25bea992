import { connect } from 'node:net';

/** One way to misbehave. */
export interface Peer {
  readonly name: string;
  /** The documented limit that should stop it. */
  readonly limit: string;
  /** How long that limit lets it last. Default: no time at all. */
  readonly allowedMs?: number;
  /** Resolves to how it was refused or ended. */
  run(cluster, signal: AbortSignal): Promise<string>;
}

export interface Conduct {
  readonly opening?: string | Buffer;
  /** Sent every `everyMs`, or as fast as it is taken. */
  readonly repeated?: string | Buffer;
  readonly everyMs?: number;
  readonly neverReads?: boolean;
}

/** How long a flood goes on when each of its requests is refused, and nothing ends it. */
export const FLOOD_MS = 5000;
/** Valid JSON of 60,000 bytes. */
export const NESTED = `{"event":"other","a":${'['.repeat(30_000)}${']'.repeat(30_000)}}`;

/** Talks plain TCP to one of the server's ports until the server closes it. Resolves to the first status, if any. */
export function overTcp(address: string, conduct: Conduct, signal: AbortSignal): Promise<string> {
  const { opening = '', repeated, everyMs, neverReads } = conduct;
  const socket = connect({ host: '127.0.0.1', port: Number(/:(\d+)/.exec(address)?.[1]), signal });
  let status: string | undefined;
  let timer: NodeJS.Timeout | undefined;
  const pour = () => socket.write(repeated, (error) => error || setImmediate(pour));
  socket.write(opening);
  if (repeated && everyMs) timer = setInterval(() => socket.write(repeated), everyMs);
  else if (repeated) pour();
  if (!neverReads) {
    socket.on('data', (data) => {
      status ??= /^(?:HTTP|SIP)\/\S+ (\d+)/.exec(data.toString('latin1', 0, 20))?.[1] ?? 'closed';
    });
  }
  return new Promise((resolve) => {
    socket.on('error', () => {});
    socket.on('close', () => {
      clearInterval(timer);
      resolve(status ?? 'closed');
    });
  });
}
