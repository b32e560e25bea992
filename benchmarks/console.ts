// How the console's list of live calls behaves in Chromium while a real node holds 1,000 calls.
// The calls are connected and silent, so that the browser has a core to itself.
// Run: npm run build && npx tsx benchmarks/console.ts [CALLS]
import { once } from 'node:events';
import { percentiles, startSimulatedProviders } from '@trunkline/simulator';
import { WebSocket } from 'ws';
import { launchChromium, openPage } from '../test/support/chromium.ts';
import { startCluster } from '../test/support/cluster.ts';
import { until } from '../test/support/until.ts';

const CALLS = Number(process.argv[2] ?? 1000);
const SCROLL_MS = 10_000;
const HOUR_MS = 3_600_000;

const SCROLL_AND_TIME_FRAMES = `new Promise((resolve) => {
  const frames = [];
  let last;
  requestAnimationFrame(function step(now) {
    if (last) frames.push(now - last);
    last = now;
    scrollBy(0, 60);
    if (frames.reduce((sum, ms) => sum + ms, 0) < ${SCROLL_MS}) requestAnimationFrame(step);
    else resolve(frames);
  });
})`;

const providers = await startSimulatedProviders();
const cluster = await startCluster({
  maxCallsPerWorker: CALLS,
  agents: { default: { ...providers.agent, limits: { idlePromptMs: HOUR_MS, silenceMs: HOUR_MS } } },
  gateways: { browser: { noAudioMs: HOUR_MS } },
});
const browser = await launchChromium();
const sockets: WebSocket[] = [];
const keepAlive = setInterval(() => {
  for (const socket of sockets) socket.ping();
}, 10_000);

try {
  while (sockets.length < CALLS) {
    const answer = () => fetch(`${cluster.publicUrl}/browser/answer`, { method: 'POST' });
    const socket = new WebSocket(await until(async () => (await (await answer()).json()).url));
    await once(socket, 'open');
    sockets.push(socket);
  }
  const { page } = await openPage(browser, { viewport: { width: 1280, height: 860 } });
  await page.goto(`${cluster.adminUrl}/#token=${cluster.adminToken}`);
  await page.getByRole('link', { name: 'Live calls' }).click();
  await page.locator('tbody a').first().waitFor();

  const frames: number[] = await page.evaluate(SCROLL_AND_TIME_FRAMES);
  console.log({
    liveCalls: (await cluster.get('/v1/calls')).length,
    rowsInDocument: await page.locator('tbody a').count(),
    framesPerSecond: Math.round((1000 * frames.length) / SCROLL_MS),
    frameMs: percentiles(frames),
  });
} finally {
  clearInterval(keepAlive);
  for (const socket of sockets) socket.terminate();
  await Promise.all([browser.close(), cluster.close(), providers.close()]);
}
