import { runLoad, twilioDialer, Utterance } from '@trunkline/simulator';
import { startCluster } from '../../test/support/cluster.ts';
import { rounded, speak, withEngine } from './engine.ts';
import { INSTRUCTIONS, QUESTIONS } from './small-talk.ts';

const LEVEL_MS = 25_000;

/** A rule that speaks 4.8 s. Its audio is made afresh each time, as it is when a reply holds a caller's details. */
const RULE_AGENT = `
  const reply = 'Certainly, I can book a table for four people on Friday at seven in the evening.';
  const routes = { any: { when: () => true, run: (turn) => turn.say(reply) } };
  export default (config) => ({ ...config, agents: { default: { routes } } });
`;

export const measureChatCalls = () => measureCalls([1, 4, 8]);
export const measureRuleCalls = () => measureCalls([1, 10, 16], RULE_AGENT);

/** Whole calls on the default settings, but for the limit on their number. The callers share the machine. */
async function measureCalls(levels: number[], code?: string): Promise<object[]> {
  const questions = await withEngine((client) => Promise.all(QUESTIONS.map((text) => speak(client, text))));
  const speech = questions.map((audio) => new Utterance(audio));
  const config = { agents: { default: { instructions: INSTRUCTIONS } }, inference: { maxCalls: 100 } };
  const cluster = await startCluster(config, { code });
  try {
    const rows = [];
    for (const calls of levels) {
      const { responseMs, replies, gappedReplies, unanswered, dropped } = await runLoad({
        dialer: twilioDialer(cluster.webhookUrl, { authToken: cluster.gatewaySecrets.twilio }),
        script: { speech, bargeInShare: 0, minReplyMs: 500, replyTimeoutMs: 10_000 },
        calls,
        durationMs: LEVEL_MS,
      });
      const response = {
        'p50 ms': rounded(responseMs?.p50 ?? Number.NaN),
        'p95 ms': rounded(responseMs?.p95 ?? Number.NaN),
      };
      rows.push({ calls, replies, ...response, gappedReplies, unanswered, dropped });
    }
    return rows;
  } finally {
    await cluster.close();
  }
}
