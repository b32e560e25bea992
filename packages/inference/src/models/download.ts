import { createHash } from 'node:crypto';
import { createWriteStream } from 'node:fs';
import { pipeline } from 'node:stream/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import type { ModelFile } from './catalogue.ts';
import { writeAtomically } from './folder.ts';

const ATTEMPTS = 3;
const RETRY_DELAY_MS = 500;
const STALL_MS = 120_000;

/** Asking again would give the same answer. */
class Refusal extends Error {}

/** Puts the file at `path` only if it has the pinned checksum. `onBytes` gets the count so far. */
export async function download(url: string, file: ModelFile, path: string, onBytes: (bytes: number) => void) {
  await writeAtomically(path, async (temporaryPath) => {
    for (let attempt = 1; ; attempt++) {
      try {
        return await fetchChecked(url, file, temporaryPath, onBytes);
      } catch (error) {
        if (error instanceof Refusal || attempt === ATTEMPTS) throw error;
        await sleep(RETRY_DELAY_MS * attempt);
      }
    }
  });
}

async function fetchChecked(url: string, file: ModelFile, path: string, onBytes: (bytes: number) => void) {
  const { EnvHttpProxyAgent, fetch } = await import('undici');
  const dispatcher = new EnvHttpProxyAgent({ headersTimeout: STALL_MS, bodyTimeout: STALL_MS });
  try {
    const { ok, status, body } = await fetch(url, { dispatcher });
    if (!ok || !body) {
      const passing = status >= 500 || status === 408 || status === 429;
      throw new (passing ? Error : Refusal)(`the server answered ${status}`);
    }
    const hash = createHash('sha256');
    let received = 0;
    async function* measure(chunks: AsyncIterable<Uint8Array>) {
      for await (const chunk of chunks) {
        received += chunk.length;
        if (received > file.bytes) throw new Refusal(`it is longer than the expected ${file.bytes} bytes`);
        hash.update(chunk);
        onBytes(received);
        yield chunk;
      }
    }
    await pipeline(measure(body), createWriteStream(path, { flush: true }));
    if (hash.digest('hex') !== file.sha256) throw new Refusal(`its SHA-256 is not the pinned ${file.sha256}`);
  } finally {
    await dispatcher.destroy();
  }
}
