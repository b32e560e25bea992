export * from './byte-queue.ts';
export * from './codec.ts';
export * from './converter.ts';
export * from './dtmf.ts';
export * from './format.ts';
export * from './g722.ts';
export * from './resampler.ts';
export * from './wav-reader.ts';
export { wavHeader, writeWav } from './wav-writer.ts';
