import type { CallEventBody } from '../contracts/events.ts';
import type { Message } from '../contracts/providers.ts';
import type { Snapshot } from '../contracts/session.ts';
import { mapText } from './map-text.ts';

type Change = (text: string) => string;

/** Keeps JSON whole, whatever the change does to quotes and digits. */
function inJson(json: string, change: Change): string {
  try {
    return JSON.stringify(mapText(JSON.parse(json), change));
  } catch {
    return change(json);
  }
}

function inMessage(message: Message, change: Change): Message {
  if (message.role === 'tool') return { ...message, content: inJson(message.content, change) };
  const content = change(message.content);
  if (message.role !== 'assistant' || !message.toolCalls) return { ...message, content };
  const toolCalls = message.toolCalls.map((call) => ({ ...call, arguments: inJson(call.arguments, change) }));
  return { ...message, content, toolCalls };
}

/** Changes whatever in an event may hold a caller's words or data. */
export function redactEvent(event: CallEventBody, change: Change): CallEventBody {
  if ('text' in event) return { ...event, text: change(event.text) };
  if ('prompt' in event) return { ...event, prompt: change(event.prompt) };
  if ('message' in event) return { ...event, message: change(event.message) };
  if ('arguments' in event) return { ...event, arguments: mapText(event.arguments, change) };
  return 'result' in event ? { ...event, result: mapText(event.result, change) } : event;
}

/** Changes all the words in a snapshot. `call.state` is not words. */
export function redactSnapshot(snapshot: Snapshot, change: Change): Snapshot {
  const { history, owed } = snapshot;
  return {
    ...snapshot,
    history: history.map((message) => inMessage(message, change)),
    owed: owed && {
      ...owed,
      lines: owed.lines.map((line) => ({ ...line, text: change(line.text) })),
      heard: owed.heard && change(owed.heard),
      words: owed.words && change(owed.words),
    },
  };
}
