export { fakeAudioWork, hum } from './fake-audio.ts';
export * from './fake-call.ts';
export * from './fake-clock.ts';
export * from './fake-line.ts';
export * from './fake-llm.ts';
export * from './fake-stt.ts';
export * from './fake-tts.ts';
