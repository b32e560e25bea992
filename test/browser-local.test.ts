import { launchChromium, openPage, pressCall, screenshot, tapSpeakers } from './support/chromium.ts';
import { startCluster } from './support/cluster.ts';
import { until } from './support/until.ts';

let cluster;
let browser;

afterAll(() => Promise.all([browser?.close(), cluster?.close()]));

test('with no config, a human voice on the call page is transcribed and answered aloud', async () => {
  cluster = await startCluster(null, { timeoutMs: 180_000 });
  // "You are currently the only person in this conference."
  browser = await launchChromium([6000, 'conf-onlyperson']);
  // The tap is a script that the page's policy would refuse.
  const { page, problems } = await openPage(browser, { bypassCSP: true });
  await tapSpeakers(page);
  await page.goto(cluster.publicUrl.replace('127.0.0.1', 'localhost'));
  await pressCall(page);

  await page.locator('.bubble.agent', { hasText: 'Trunkline demo' }).waitFor();
  await page.locator('.bubble.caller:not(.interim)', { hasText: /only person in this conference/i }).waitFor();
  await page.evaluate('played.length = 0');
  await page.locator('.bubble.caller + .bubble.agent').waitFor({ timeout: 60_000 });
  const loudSamples = () => page.evaluate('played.filter((sample) => Math.abs(sample) > 0.02).length');
  await until(async () => (await loudSamples()) > 4000);
  await screenshot(page, 'call-local');

  const [{ id }] = await cluster.get('/v1/calls');
  await page.getByRole('button', { name: 'Hang up' }).click();
  const record = await cluster.record(id);
  expect(record).toMatchObject({ gateway: 'browser', endReason: 'caller_hung_up' });
  expect(record.timings.length).toBeGreaterThan(0);
  expect(problems).toEqual([]);
}, 270_000);
