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
