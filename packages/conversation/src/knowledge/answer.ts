import type { FixedLine } from '../playout/segment.ts';
import type { Reply } from '../reply/reply.ts';
import type { CallContext } from '../session/context.ts';
import { lookUp, reportPassages } from './look-up.ts';

/**
 * Finds the words in the agent's knowledge that answer a question, with no LLM, and notes the result for the record.
 * Resolves to undefined if there are none, and never rejects. The caller of this function says the line.
 */
export async function answerFromKnowledge(
  context: CallContext,
  reply: Reply,
  question?: string,
): Promise<FixedLine | undefined> {
  const [passage] = await lookUp(context, reply, 'answer', question);
  reportPassages(context, reply, passage ? [passage] : [], passage !== undefined);
  return passage && { text: passage.text, cacheable: context.agent.knowledge?.fixed ?? false };
}
