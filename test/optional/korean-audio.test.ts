import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { ROOT, startCluster } from '../support/cluster.ts';

const EXAMPLE = join(ROOT, 'examples/korean');

// Two calls in real time, on 1.3 GB of models that need a core to themselves.
test("the example's scenarios pass as 8 kHz calls, and leave their bookings", async () => {
  const names = ['agent.ts', 'details.ts', 'diary.ts', 'trunkline.config.ts', 'scenarios/booking.yaml'];
  const files = Object.fromEntries(names.map((name) => [name, readFileSync(join(EXAMPLE, name))]));
  const cluster = await startCluster(null, { files, env: { TWILIO_AUTH_TOKEN: 'any' }, timeoutMs: 300_000 });
  try {
    const { stdout, stderr } = await cluster.cli('test', '--audio', '--verbose');
    process.stdout.write(stdout);
    expect(stdout + stderr).toContain('2 passed, 0 failed');
    expect(readdirSync(join(cluster.folder, 'data/bookings'))).toHaveLength(2);
  } finally {
    await cluster.close();
  }
}, 900_000);
