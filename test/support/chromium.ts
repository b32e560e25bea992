import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { type Browser, type BrowserContextOptions, chromium, type Page } from 'playwright-core';

const NAMES = ['chromium', 'chromium-browser', 'google-chrome'];

function findChromium(): string {
  const folders = (process.env.PATH ?? '').split(delimiter);
  const found = NAMES.flatMap((name) => folders.map((folder) => join(folder, name))).find(existsSync);
  if (!found) throw new Error(`This test needs one of these on the PATH: ${NAMES.join(', ')}`);
  return found;
}

/** The microphone plays the WAV file `voice` once in each call, or beeps without one. */
export function launchChromium(voice?: string): Promise<Browser> {
  return chromium.launch({
    executablePath: findChromium(),
    args: [
      '--use-fake-device-for-media-stream',
      ...(voice ? [`--use-file-for-fake-audio-capture=${voice}%noloop`] : []),
    ],
  });
}

/** `problems` gathers uncaught errors, breaches of the page's security policy and requests that leave this machine. */
export async function openPage(browser: Browser, options: BrowserContextOptions = {}) {
  const context = await browser.newContext({ permissions: ['microphone'], ...options });
  const page = await context.newPage();
  const problems: string[] = [];
  page.on('pageerror', (error) => problems.push(error.message));
  page.on('console', (message) => {
    if (/Content Security Policy|Trusted/.test(message.text())) problems.push(message.text());
  });
  page.on('request', (request) => {
    if (!/^(blob:)?http:\/\/(127\.0\.0\.1|localhost):/.test(request.url())) problems.push(request.url());
  });
  return { page, problems };
}

/** Records what the page sends to its speakers in `window.played`, sample by sample. Call it before `goto`. */
export function tapSpeakers(page: Page): Promise<unknown> {
  const processor = `registerProcessor('tap', class extends AudioWorkletProcessor {
    process([[samples = new Float32Array(128)]]) { this.port.postMessage(samples); return true; }
  })`;
  return page.addInitScript(`
    window.played = [];
    const connect = AudioNode.prototype.connect;
    AudioNode.prototype.connect = function (target) {
      if (target instanceof AudioDestinationNode) {
        const url = URL.createObjectURL(new Blob([${JSON.stringify(processor)}], { type: 'text/javascript' }));
        this.context.audioWorklet.addModule(url).then(() => {
          const tap = new AudioWorkletNode(this.context, 'tap', { numberOfOutputs: 0 });
          tap.port.onmessage = ({ data }) => played.push(...data);
          connect.call(this, tap);
        });
      }
      return connect.call(this, target);
    };`);
}
