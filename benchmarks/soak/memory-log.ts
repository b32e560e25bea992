interface Sample {
  readonly minute: number;
  readonly megabytes: number;
}

const mean = (values: number[]) => values.reduce((sum, value) => sum + value, 0) / values.length;

/** By least squares, in MB a minute. */
function slopeOf(samples: Sample[]): number {
  const middle = mean(samples.map(({ minute }) => minute));
  const covariance = mean(samples.map(({ minute, megabytes }) => (minute - middle) * megabytes));
  return covariance / mean(samples.map(({ minute }) => (minute - middle) ** 2));
}

/** Each process's memory over its own life, since a restart would hide a worker's growth. */
export class MemoryLog {
  readonly #lives = new Map<string, Sample[]>();

  /** Returns the reading in words. */
  add(minute: number, processes: { role: string; pid: number; memoryBytes: number }[]): string {
    for (const { role, pid, memoryBytes } of processes) {
      const name = `${role} ${pid}`;
      this.#lives.set(name, [...(this.#lives.get(name) ?? []), { minute, megabytes: memoryBytes / 1e6 }]);
    }
    const readings = processes.map(({ role, memoryBytes }) => `${role} ${Math.round(memoryBytes / 1e6)}`);
    return `${readings.sort().join(', ')} MB`;
  }

  describe(): string {
    const lines = [...this.#lives].map(([name, samples]) => {
      const laterHalf = samples.slice(samples.length >> 1);
      const trend = laterHalf.length > 1 ? ` (${slopeOf(laterHalf).toFixed(2)} MB a minute in the later half)` : '';
      const series = samples.map(({ megabytes }) => Math.round(megabytes)).join(' ');
      return `${name}, from minute ${samples[0].minute}: ${series}${trend}`;
    });
    return ['Memory, MB', ...lines.sort()].join('\n');
  }
}
