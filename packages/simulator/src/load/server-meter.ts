import { type ProcessSample, sampleProcessTree } from './process-tree.ts';

export interface ProcessUsage {
  readonly pid: number;
  readonly name: string;
  readonly cores: number;
  /** The part of `cores` that was spent in the kernel. */
  readonly systemCores: number;
  readonly memoryBytes: number;
}

export interface ServerUsage {
  readonly cores: number;
  readonly cpuMsPerCallSecond: number;
  readonly idleMemoryBytes: number;
  readonly memoryBytes: number;
  readonly memoryBytesPerCall: number;
  /** The upper edge of the histogram bucket that holds the 99th percentile. Trunkline only. */
  readonly loopLagP99UnderMs: number | undefined;
  readonly processes: readonly ProcessUsage[];
}

export interface ServerProcesses {
  /** These processes and their descendants are measured. */
  readonly pids: readonly number[];
  readonly metricsUrl?: string | undefined;
}

const LAG_BUCKET = /^trunkline_loop_lag_seconds_bucket\{le="([^"]+)"\} (\d+)/gm;
const SCRAPE_TIMEOUT_MS = 2000;

function sum<Item>(items: readonly Item[], read: (item: Item) => number): number {
  return items.reduce((total, item) => total + read(item), 0);
}

function usageSince(before: readonly ProcessSample[], now: ProcessSample, elapsedMs: number): ProcessUsage {
  const { userMs = 0, systemMs = 0 } = before.find(({ pid }) => pid === now.pid) ?? {};
  const systemCores = (now.systemMs - systemMs) / elapsedMs;
  const cores = (now.userMs - userMs) / elapsedMs + systemCores;
  return { pid: now.pid, name: now.name, cores, systemCores, memoryBytes: now.memoryBytes };
}

function lagP99Ms(before: Map<string, number>, after: Map<string, number>): number | undefined {
  const grown = (edge: string) => (after.get(edge) ?? 0) - (before.get(edge) ?? 0);
  const ticks = grown('+Inf');
  const edge = [...after.keys()].find((each) => each !== '+Inf' && grown(each) >= 0.99 * ticks);
  return ticks > 0 && before.size > 0 && edge ? Number(edge) * 1000 : undefined;
}

/** Measures what a server on this machine spends. */
export class ServerMeter {
  readonly #server: ServerProcesses;
  readonly #idleMemoryBytes: number;

  private constructor(server: ServerProcesses, idleMemoryBytes: number) {
    this.#server = server;
    this.#idleMemoryBytes = idleMemoryBytes;
  }

  /** Call this while the server is idle. Resolves to undefined if the server's processes cannot be seen from here. */
  static async attach(server: ServerProcesses): Promise<ServerMeter | undefined> {
    const idle = await sampleProcessTree(server.pids);
    const memoryBytes = sum(idle, (each) => each.memoryBytes);
    if (idle.length === 0) return undefined;
    const meter = new ServerMeter(server, memoryBytes);
    // A worker that is too busy to answer a scrape is reported by its last answer, so each worker is scraped once while
    // idle.
    await meter.#readLagBuckets();
    return meter;
  }

  /** Returns the function that ends the measurement, given how many calls were live. */
  async start(): Promise<(calls: number) => Promise<ServerUsage>> {
    const before = await this.#read();
    return async (calls) => {
      const after = await this.#read();
      const processes = after.tree.map((each) => usageSince(before.tree, each, after.atMs - before.atMs));
      // CPU time is taken from the tree's totals, because all the time of a process that died meanwhile is added to its
      // parent's.
      const cpuMs = (tree: ProcessSample[]) => sum(tree, (each) => each.userMs + each.systemMs);
      const cores = (cpuMs(after.tree) - cpuMs(before.tree)) / (after.atMs - before.atMs);
      const memoryBytes = sum(processes, (each) => each.memoryBytes);
      return {
        cores,
        cpuMsPerCallSecond: (1000 * cores) / calls,
        idleMemoryBytes: this.#idleMemoryBytes,
        memoryBytes,
        memoryBytesPerCall: Math.max(0, memoryBytes - this.#idleMemoryBytes) / calls,
        loopLagP99UnderMs: lagP99Ms(before.lag, after.lag),
        processes,
      };
    };
  }

  async #read() {
    const atMs = performance.now();
    const [tree, lag] = await Promise.all([sampleProcessTree(this.#server.pids), this.#readLagBuckets()]);
    return { atMs, tree, lag };
  }

  async #readLagBuckets(): Promise<Map<string, number>> {
    const { metricsUrl } = this.#server;
    if (!metricsUrl) return new Map();
    const metrics = await fetch(metricsUrl, { signal: AbortSignal.timeout(SCRAPE_TIMEOUT_MS) })
      .then((response) => response.text())
      .catch(() => '');
    return new Map([...metrics.matchAll(LAG_BUCKET)].map(([, edge = '', count]) => [edge, Number(count)]));
  }
}
