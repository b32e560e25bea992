import { setTimeout as sleep } from 'node:timers/promises';
import { silence, TELEPHONE } from '@trunkline/audio';
import { ProviderError, type Stage } from '@trunkline/conversation';
import { InferenceClient } from '@trunkline/inference/client';
import { createLlm, createStt, createTts, type ProviderOf } from '@trunkline/providers';
import { isFromCatalogue, nameOf, type ParsedConfig, type ProviderChoice, slotsOf } from '@trunkline/sdk/runtime';
import { messageOf } from '../errors.ts';
import type { Finding } from './finding.ts';

const TIMEOUT_MS = 12_000;
const SLOW_MS = 2000;
/** A service may answer silence with nothing. Within this time a wrong key or address has shown itself. */
const STT_PATIENCE_MS = 6000;

type Trip<S extends Stage> = (
  provider: ProviderOf[S],
  language: string,
  done: AbortSignal,
) => Promise<'answered' | 'silent'>;

const TRIPS: { [S in Stage]: Trip<S> } = {
  stt: (provider, language, done) =>
    new Promise((resolve, reject) => {
      const format = provider.formatFor(TELEPHONE);
      const stream = provider.open({ format, language }, { transcript: () => resolve('answered'), error: reject });
      done.addEventListener('abort', () => stream.close());
      stream.write(silence(format, 500));
      stream.speechStarted?.();
      stream.write(silence(format, 500));
      stream.finalize();
      setTimeout(resolve, STT_PATIENCE_MS, 'silent').unref();
    }),
  llm: (provider, _language, done) =>
    new Promise((resolve, reject) => {
      const request = { messages: [{ role: 'user', content: 'Say OK.' }], tools: [] } as const;
      provider.complete(request, () => resolve('answered'), done).then(() => resolve('silent'), reject);
    }),
  tts: (provider, language, done) =>
    new Promise((resolve, reject) => {
      const voice = provider.open({ format: provider.formatFor(TELEPHONE), language });
      done.addEventListener('abort', () => voice.close());
      voice.speak(
        'OK.',
        { audio: () => resolve('answered'), words() {}, done: () => resolve('silent'), error: reject },
        false,
      );
    }),
};
const CREATE = { stt: createStt, llm: createLlm, tts: createTts };

async function tryProvider<S extends Stage>(
  stage: S,
  choice: ProviderChoice<S>,
  language: string,
  subject: string,
): Promise<Finding> {
  const done = new AbortController();
  const startedAt = performance.now();
  const late = sleep(TIMEOUT_MS, undefined, { signal: done.signal }).then(() => {
    throw new Error(`no answer in ${TIMEOUT_MS / 1000} s`);
  });
  try {
    // Hosted providers never use the inference client, and it connects only when used.
    const context = { inference: new InferenceClient('') };
    const provider = (isFromCatalogue(choice) ? CREATE[stage](choice as never, context) : choice) as ProviderOf[S];
    const trip = Promise.resolve(provider.prepare?.()).then(() => TRIPS[stage](provider, language, done.signal));
    const outcome = await Promise.race([trip, late]);
    const ms = Math.round(performance.now() - startedAt);
    if (outcome === 'silent' && stage === 'stt')
      return { status: 'ok', subject, detail: 'took audio without an error' };
    if (outcome === 'silent')
      return { status: 'problem', subject, detail: 'gave an empty answer', fix: 'Check its model and voice.' };
    if (ms < SLOW_MS) return { status: 'ok', subject, detail: `answered in ${ms} ms, connecting included` };
    return {
      status: 'warning',
      subject,
      detail: `took ${ms} ms, which callers will notice`,
      fix: 'Choose a faster model, or run nearer to it.',
    };
  } catch (error) {
    const refused = error instanceof ProviderError && error.fatal;
    const fix = refused
      ? "Check its key, model and voice, and the account's balance."
      : 'Check its url, and that this machine can reach it.';
    return { status: 'problem', subject, detail: messageOf(error), fix };
  } finally {
    done.abort();
    late.catch(() => {});
  }
}

/** Tries each distinct provider once, failover choices included. Local models are checked as files. */
export function checkProviders({ agents }: ParsedConfig): Promise<Finding[]> {
  const checks = new Map<unknown, Finding | Promise<Finding>>();
  for (const [name, agent] of Object.entries(agents)) {
    if (typeof agent === 'function') {
      const fix = `Try it with "trunkline call --agent ${name}".`;
      checks.set(agent, {
        status: 'warning',
        subject: `agent ${name}`,
        detail: 'is a function, so its providers were not tried',
        fix,
      });
      continue;
    }
    for (const { stage, path, choices } of slotsOf(agent)) {
      for (const choice of choices) {
        const key = isFromCatalogue(choice) ? stage + JSON.stringify(choice) : choice;
        if (checks.has(key) || (isFromCatalogue(choice) && choice.provider === 'local')) continue;
        checks.set(key, tryProvider(stage, choice, agent.language, `${[name, ...path].join('.')} (${nameOf(choice)})`));
      }
    }
  }
  return Promise.all(checks.values());
}
