export * from './chat-messages.ts';
export * from './checkpoint.ts';
export * from './checkpoint-encoder.ts';
export * from './messages.ts';
export * from './reattachment.ts';
export * from './socket-handle.ts';
export * from './supervision.ts';
export * from './urgency.ts';
