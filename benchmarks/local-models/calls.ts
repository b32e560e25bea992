import { CallerAudio, type LoadOptions, runLoad, twilioDialer } from '@trunkline/simulator';
import { startCluster } from '../../test/support/cluster.ts';
import { rounded, speak, withEngine } from './engine.ts';
import { INSTRUCTIONS, QUESTIONS } from './small-talk.ts';

const MAX_RESPONSE_MS = 2000;
/** Long enough for the callers to arrive, and for the last question to be answered or given up. */
const RAMP_AND_FINISH_MS = 22_000;

/** A rule that speaks 4.8 s. Its audio is made afresh each time, as it is when a reply holds a caller's details. */
const RULE_AGENT = `
  const reply = 'Certainly, I can book a table for four people on Friday at seven in the evening.';
  const routes = { any: { when: () => true, run: (turn) => turn.say(reply) } };
  export default (config) => ({ ...config, agents: { default: { routes } } });
`;

export interface CallsSize {
  /** The most calls to try. */
  readonly calls?: number;
  /** How long each level is measured. */
  readonly durationMs?: number;
}

/** Halves the range at each level, so three levels settle it. */
export function measureChatCalls({ calls = 7, durationMs = 17_000 }: CallsSize): Promise<object[]> {
  return withCallers(durationMs, undefined, async (place) => {
    const rows = [];
    for (let held = 0, tooMany = calls + 1; tooMany - held > 1; ) {
      const row = await place((held + tooMany) >> 1);
      const holds = row['p95 ms'] <= MAX_RESPONSE_MS && row.gappedReplies + row.unanswered + row.dropped === 0;
      if (holds) held = row.calls;
      else tooMany = row.calls;
      rows.push({ ...row, holds });
    }
    return rows;
  });
}

export function measureRuleCalls({ calls = 16, durationMs = 25_000 }: CallsSize): Promise<object[]> {
  return withCallers(durationMs, RULE_AGENT, async (place) => {
    const rows = [];
    for (const level of new Set([1, Math.min(10, calls), calls])) rows.push(await place(level));
    return rows;
  });
}

/** Whole calls on the default settings, but for the limit on their number. The callers share the machine. */
async function withCallers(
  durationMs: number,
  code: string | undefined,
  use: (place: (calls: number) => ReturnType<typeof placeCalls>) => Promise<object[]>,
): Promise<object[]> {
  const questions = await withEngine((client) => Promise.all(QUESTIONS.map((text) => speak(client, text))));
  const speech = questions.map((audio) => new CallerAudio(audio));
  const config = { agents: { default: { instructions: INSTRUCTIONS } }, inference: { maxCalls: 100 } };
  const cluster = await startCluster(config, { code });
  try {
    const dialer = twilioDialer(cluster.webhookUrl, { authToken: cluster.gatewaySecrets.twilio });
    const script = { speech, bargeInShare: 0, minReplyMs: 500, replyTimeoutMs: 10_000 };
    return await use((calls) => placeCalls({ dialer, script, calls, durationMs }));
  } finally {
    await cluster.close();
  }
}

async function placeCalls(options: LoadOptions) {
  const signal = AbortSignal.timeout(options.durationMs + RAMP_AND_FINISH_MS);
  const { calls, responseMs, replies, gappedReplies, unanswered, dropped } = await runLoad({ ...options, signal });
  const response = {
    'p50 ms': rounded(responseMs?.p50 ?? Number.NaN),
    'p95 ms': rounded(responseMs?.p95 ?? Number.NaN),
  };
  return { calls, replies, ...response, gappedReplies, unanswered, dropped };
}
