export * from './checkpoint.ts';
export * from './messages.ts';
export * from './socket-handle.ts';
