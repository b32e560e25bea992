import type { Tool } from '../contracts/tools.ts';
import type { Reply } from '../reply/reply.ts';
import type { CallContext } from '../session/context.ts';
import { agentLine, phrase } from '../session/phrases.ts';
import type { Keypad } from './keypad.ts';

const SILENCE_MS = 1000;

const filled = new WeakSet<Reply>();

/** Says the tool's filler, at most once in a reply, if the line is silent for a while before `work` is done. */
export async function fillSilence(
  context: CallContext,
  keypad: Keypad,
  reply: Reply,
  { filler }: Tool,
  work: Promise<unknown>,
) {
  if (!filler || !(await Promise.race([work.then(() => false), reply.played()]))) return;
  const cancel = context.clock.after(SILENCE_MS, () => {
    if (filled.has(reply) || keypad.collecting) return;
    filled.add(reply);
    reply.say(filler === true ? phrase(context.agent, 'filler') : agentLine(context.agent, filler));
  });
  void work.then(cancel);
}
