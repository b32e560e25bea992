export { buildRecord, type CallRecord } from '../record.ts';
export { recordingPath } from '../recordings.ts';
export { Outbox } from './outbox.ts';
export { OutboxWriter } from './outbox-writer.ts';
