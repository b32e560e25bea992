export { type BrowserCall, type CallEnd, type CallOptions, type CallStatus, startCall } from './call.ts';
export { CallError, type CallErrorCode } from './errors.ts';
export { MICROPHONE_WORKLET } from './microphone-worklet.ts';
export type { Caption } from './protocol.ts';
