export * from './catalogue.ts';
export type { ProviderContext, ProviderOf } from './definition.ts';
