import { inferenceConfig } from '@trunkline/inference/client';
import { askServer, findServer, type ServerOptions } from '@trunkline/server/admin-client';
import { type CallableServer, withCallerSecrets } from '@trunkline/server/caller-secrets';
import { type CallerAudio, dialTwilio } from '@trunkline/simulator';
import {
  AudioCall,
  type ObservedCall,
  type ParsedScenario,
  playScenario,
  type ScenarioResult,
  textOnlySettings,
} from '@trunkline/simulator/scenario';
import { serverTarget } from '../calls/target.ts';
import { type LocalModels, localModels, speakLocally } from '../local-models.ts';

/** Plays scenarios as telephone calls to the running server, with the local voice as the caller. */
export class AudioRunner {
  readonly #server: CallableServer;
  readonly #models: LocalModels;
  readonly #recordings = new Map<string, CallerAudio>();

  static async open(options: ServerOptions): Promise<AudioRunner> {
    const server = await withCallerSecrets(await findServer(options));
    return new AudioRunner(server, await localModels(inferenceConfig.parse({})));
  }

  private constructor(server: CallableServer, models: LocalModels) {
    this.#server = server;
    this.#models = models;
  }

  async play(scenario: ParsedScenario): Promise<ScenarioResult> {
    const server = this.#server;
    const { agent, from, to, parameters, steps } = scenario;
    const textOnly = textOnlySettings(scenario);
    if (textOnly.length > 0)
      throw new Error(`A running server cannot be given the scenario's ${textOnly.join(' or ')}.`);
    // The caller's lines are synthesised first, so that the voice takes no CPU from the server during the call.
    for (const { say, interrupt } of steps) await this.#record(say ?? interrupt);
    const url = `${serverTarget(server, { gateway: 'twilio' }).name}?${new URLSearchParams({ ...parameters, ...(agent && { agent }) })}`;
    const caller = await dialTwilio(url.replace(/\?$/, ''), {
      authToken: server.gatewaySecrets?.twilio,
      from,
      to,
      record: false,
    });
    const read = (callId: string) => askServer<ObservedCall>(server, 'GET', `/calls/${callId}`);
    return playScenario(scenario, new AudioCall(caller, this.#recordings, read));
  }

  close(): Promise<void> {
    return this.#models.close();
  }

  async #record(text: string | undefined): Promise<void> {
    if (text === undefined || this.#recordings.has(text)) return;
    this.#recordings.set(text, await speakLocally(this.#models, text));
  }
}
