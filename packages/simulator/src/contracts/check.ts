import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import { ProviderError } from '@trunkline/core';
import type { ProviderContext } from '@trunkline/providers';

/** One rule that a provider must keep. Give it to any test runner: `test(name, run)`. */
export interface ContractCheck {
  readonly name: string;
  run(): Promise<void>;
}

export interface ContractOptions<Given> {
  /** Default: `en`. */
  readonly language?: string;
  /** The same provider, set up to fail, as with a wrong key. Giving this adds the checks on errors. */
  readonly broken?: Given;
}

const WAIT_MS = 20_000;
/** How long a listener is watched for calls that it should not get. */
const QUIET_MS = 400;

export async function waitFor(what: string, happened: () => boolean): Promise<void> {
  const deadline = performance.now() + WAIT_MS;
  while (!happened()) {
    assert.ok(performance.now() < deadline, `Waited ${WAIT_MS} ms for ${what}`);
    await sleep(10);
  }
}

export async function assertNoMore(what: string, count: () => number): Promise<void> {
  const before = count();
  await sleep(QUIET_MS);
  assert.equal(count(), before, `The listener was called after ${what}`);
}

export function assertProviderError(error: unknown): void {
  assert.ok(error instanceof ProviderError, `Expected a ProviderError, not ${error}`);
  assert.notEqual(error.message, '', 'The error has no message');
}

/** The context for a provider that is given as a config, and so has no inference process. */
export const NO_INFERENCE: ProviderContext = {
  get inference(): never {
    throw new Error('The local provider needs a running server. Give a hosted provider, or an object of your own.');
  },
};
