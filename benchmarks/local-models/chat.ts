import type { InferenceClient } from '@trunkline/inference/client';
import { type ModelOf, modelsOf } from '@trunkline/inference/models';
import { median, rounded, withEngine } from './engine.ts';

const INSTRUCTIONS = `You answer the phone at Luigi's, an Italian restaurant at 12 Harbour Street. It opens at 5 pm and closes at 11 pm. \
It is closed on Mondays. Parking is free, behind the building. Dogs are not allowed. A pizza costs 14 dollars and a pasta dish 16. \
The chef is Maria. It takes cards and cash. It does not deliver. The largest table seats eight. Answer in one short sentence.`;

const REFUSAL = /^(?!yes).*(\bno\b|\bnot\b|n't|cannot|closed)/is;
/** Model-labelled: each question with what a right answer matches. */
const QUESTIONS: [string, RegExp][] = [
  ['When do you close?', /\b11\b|eleven/i],
  ['What time do you open?', /\b5\b|five/i],
  ['Are you open on Monday?', REFUSAL],
  ['Which day are you closed?', /monday/i],
  ['What is your address?', /harbour street/i],
  ['What is the restaurant called?', /luigi/i],
  ['Is there parking?', /^yes|^(?!no).*(free|behind)/is],
  ['Where do I park?', /behind/i],
  ['Can I bring my dog?', REFUSAL],
  ['How much is a pizza?', /\b14\b|fourteen/i],
  ['What does pasta cost?', /\b16\b|sixteen/i],
  ['Who is the chef?', /maria/i],
  ['Can I pay by card?', /^yes|^(?!.*(\bnot\b|n't)).*card/is],
  ['Do you deliver?', REFUSAL],
  ['How many people fit at your biggest table?', /\b8\b|eight/i],
  ['What kind of food do you serve?', /italian|pizza|pasta/i],
];

async function quiz(client: InferenceClient, model: ModelOf<'llm'>) {
  await client.load(model);
  const replies = [];
  for (const [question, answer] of QUESTIONS) {
    const messages = [
      { role: 'system' as const, content: INSTRUCTIONS },
      { role: 'user' as const, content: question },
    ];
    const startedAt = performance.now();
    let firstMs = 0;
    let text = '';
    const { outputTokens } = await client.chat({ model, messages, maxTokens: 80 }, (piece) => {
      firstMs ||= performance.now() - startedAt;
      text += piece;
    });
    const tokenMs = (performance.now() - startedAt - firstMs) / outputTokens;
    console.error(`${model}: ${question} ${JSON.stringify(text)}`);
    replies.push({ right: answer.test(text), firstMs, tokenMs, outputTokens });
  }
  return {
    model,
    right: `${replies.filter(({ right }) => right).length} of ${replies.length}`,
    'first token ms, cold': rounded(replies[0]?.firstMs ?? Number.NaN),
    'first token ms, cached': rounded(median(replies.map(({ firstMs }) => firstMs))),
    'tokens a second': rounded(1000 / median(replies.map(({ tokenMs }) => tokenMs))),
    'tokens a reply': rounded(replies.reduce((sum, { outputTokens }) => sum + outputTokens, 0) / replies.length),
  };
}

export async function measureChat(): Promise<object[]> {
  const rows = [];
  for (const model of modelsOf('llm')) rows.push(await withEngine((client) => quiz(client, model)));
  return rows;
}
