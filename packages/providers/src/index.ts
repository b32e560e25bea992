export * from './catalogue.ts';
export type { ProviderContext, ProviderOf } from './definition.ts';
export { failoverConfig, Switchboard, type SwitchboardListener } from './failover/switchboard.ts';
export { embeddingModelFor, localEmbedder } from './local/embedder.ts';
export { localTurnModel } from './local/turn-model.ts';
