export * from './checkpoint.ts';
export * from './messages.ts';
export * from './reunion.ts';
export * from './socket-handle.ts';
export * from './urgency.ts';
