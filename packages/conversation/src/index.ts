export * from './contracts/agent.ts';
export * from './contracts/call.ts';
export * from './contracts/events.ts';
export * from './contracts/providers.ts';
export * from './contracts/session.ts';
export { asProviderError } from './errors.ts';
export { type PipelineOptions, startPipeline } from './pipeline.ts';
export * from './settings.ts';
export * from './snapshot.ts';
