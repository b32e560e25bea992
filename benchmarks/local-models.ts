// The local models' accuracy and speed. With no argument it runs every part, for about ten minutes.
// Run: npx tsx benchmarks/local-models.ts [vad] [intents] [speech] [real-time] [chat] [streaming] [chat-calls] [rule-calls] [demo-calls]
// The last three take [--calls MOST] [--seconds PER_LEVEL].
import { parseArgs } from 'node:util';
import { type CallsSize, measureChatCalls, measureRuleCalls } from './local-models/calls.ts';
import { measureChat } from './local-models/chat.ts';
import { measureDemoCalls } from './local-models/demo-calls.ts';
import { measureIntents } from './local-models/intents.ts';
import { measureRealTime, measureSpeech } from './local-models/speech.ts';
import { measureStreaming } from './local-models/streaming.ts';
import { measureVad } from './local-models/vad.ts';
import { buildTrunkline } from './support/trunkline.ts';

const PARTS: Record<string, (size: CallsSize) => Promise<object[]>> = {
  vad: measureVad,
  intents: measureIntents,
  speech: measureSpeech,
  'real-time': measureRealTime,
  chat: measureChat,
  streaming: measureStreaming,
  'chat-calls': measureChatCalls,
  'rule-calls': measureRuleCalls,
  'demo-calls': measureDemoCalls,
};

const { values, positionals } = parseArgs({
  options: { calls: { type: 'string' }, seconds: { type: 'string' } },
  allowPositionals: true,
});
const size = {
  ...(values.calls && { calls: Number(values.calls) }),
  ...(values.seconds && { durationMs: 1000 * Number(values.seconds) }),
};

buildTrunkline();
for (const name of positionals.length > 0 ? positionals : Object.keys(PARTS)) {
  const measure = PARTS[name];
  if (!measure) throw new Error(`No part is named ${name}. The parts are: ${Object.keys(PARTS).join(', ')}`);
  console.log(`\n${name}`);
  console.table(await measure(size));
}
