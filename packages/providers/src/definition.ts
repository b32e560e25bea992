import type { LlmProvider, Role, StsProvider, SttProvider, TtsProvider } from '@trunkline/core';
import type { InferenceClient, ModelName } from '@trunkline/inference/client';
import type { z } from 'zod';
import type { ModelListing } from './model-listing.ts';

export interface ProviderOf {
  stt: SttProvider;
  llm: LlmProvider;
  tts: TtsProvider;
  sts: StsProvider;
}

export interface ProviderContext {
  /** The node's inference process. Only local providers use it. */
  readonly inference: InferenceClient;
}

/** A `strictObject` whose `provider` key is the literal that selects it. */
export type ConfigSchema = z.ZodObject<{ provider: z.ZodLiteral<string> }, z.core.$strict>;

/** A service that a config file can name. */
export interface ProviderDefinition<S extends Role = Role, Schema extends ConfigSchema = ConfigSchema> {
  readonly stage: S;
  readonly config: Schema;
  /** Opens no connection. */
  create(config: z.output<Schema>, context: ProviderContext): ProviderOf[S];
  /** The local models that must be on disk. */
  models?(config: z.output<Schema>, language: string): readonly ModelName[];
  /** Asks the vendor about the hosted models that the config names. Absent where the vendor has no list. */
  lookUpModels?(config: z.output<Schema>, signal: AbortSignal): Promise<ModelListing[]>;
  /** Primary language subtags, such as `en`. Undefined where any language may work. */
  languages?(config: z.output<Schema>): readonly string[] | undefined;
}

export function defineProvider<S extends Role, Schema extends ConfigSchema>(
  definition: ProviderDefinition<S, Schema>,
): ProviderDefinition<S, Schema> {
  return definition;
}
