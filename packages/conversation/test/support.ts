import { durationMs } from '@trunkline/audio';

export const LONG_REPLY =
  'One two three four five. Six seven eight nine ten. Red green blue pink grey. North south east west home. This is the last sentence.';

export const user = (content) => ({ role: 'user', content });
export const agent = (content) => ({ role: 'assistant', content });

/** How much audio the caller has heard. */
export const spokenMs = ({ line }) =>
  line.played.reduce((ms, { audio }) => ms + durationMs(line.output, audio.length), 0);

/** Gives the agent a tool named `book` that takes `ms`, and returns the list of its runs. */
export function bookingTool(call, ms) {
  const runs = [];
  const run = async (input, context) => {
    runs.push({ input, ...context });
    await call.clock.sleep(ms);
    return { booked: true };
  };
  call.agent.tools = [{ name: 'book', description: 'Books', parameters: { type: 'object' }, timeoutMs: 5000, run }];
  return runs;
}

export const callerSaid = (call) => call.eventsOf('caller_said').map(({ text }) => text);

/** From the end of the caller's speech to the first audio of the reply. */
export async function responseMs(call, text, interim = text) {
  await call.say(text, { interim });
  const [endedAt, writes] = [call.clock.now(), call.line.played.length];
  await call.untilQuiet();
  return call.line.played[writes].at - endedAt;
}

/** Asks for a reply, and returns once `ms` of it have played. */
export async function intoReply(call, ms) {
  await call.say('Tell me everything.');
  await call.until(() => call.line.playing);
  await call.wait(ms);
}

/** The longest stretch between two times in which the caller heard nothing. */
export function longestSilenceMs({ line, clock }, from, to = clock.now()) {
  let [longest, silentFrom] = [0, from];
  for (const { at, audio } of line.played) {
    if (at >= to) break;
    longest = Math.max(longest, at - silentFrom);
    silentFrom = Math.max(silentFrom, at + durationMs(line.output, audio.length));
  }
  return Math.max(longest, to - silentFrom);
}

/** What each silence was filled with: a phrase, or '' for a tone. */
export const fillers = (call) => call.eventsOf('filler').map(({ text }) => text);
