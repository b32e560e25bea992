// The local models' accuracy and speed. With no argument it runs every part, for about ten minutes.
// Run: npx tsx benchmarks/local-models.ts [vad] [intents] [speech] [chat] [streaming] [chat-calls] [rule-calls]
import { measureChatCalls, measureRuleCalls } from './local-models/calls.ts';
import { measureChat } from './local-models/chat.ts';
import { measureIntents } from './local-models/intents.ts';
import { measureSpeech } from './local-models/speech.ts';
import { measureStreaming } from './local-models/streaming.ts';
import { measureVad } from './local-models/vad.ts';
import { buildTrunkline } from './support/trunkline.ts';

const PARTS: Record<string, () => Promise<object[]>> = {
  vad: measureVad,
  intents: measureIntents,
  speech: measureSpeech,
  chat: measureChat,
  streaming: measureStreaming,
  'chat-calls': measureChatCalls,
  'rule-calls': measureRuleCalls,
};

buildTrunkline();
for (const name of process.argv.length > 2 ? process.argv.slice(2) : Object.keys(PARTS)) {
  const measure = PARTS[name];
  if (!measure) throw new Error(`No part is named ${name}. The parts are: ${Object.keys(PARTS).join(', ')}`);
  console.log(`\n${name}`);
  console.table(await measure());
}
