import { defineAgent, type RouteConfig, type Turn } from '@trunkline/sdk';
import { askAgain, askNext, concernsBooking, draftOf, takeBooking } from './booking-flow.ts';
import { QUESTIONS } from './questions.ts';
import { book } from './restaurant.ts';

const GIVING_UP = /\b(?:never ?mind|forget (?:it|that|about it)|cancel|start (?:again|over))\b/i;
const ASKING_FOR_A_TABLE = /\b(?:book|booking|reserve|reservation|table for)\b/i;
const NOTHING_ELSE = /^\W*(?:no|nope|nothing)(?:\W+(?:thanks|thank you|else))?\W*$/i;
const GOODBYE = /\b(?:good\W?bye|bye)\b|\bthat(?:['’]s| is| will be) (?:all|everything)\b(?! right| correct| good)/i;
const WHAT_I_CAN_DO = 'I can book you a table, or tell you about the restaurant. What would you like?';

/** Says the answer, then takes up the booking where the question broke into it. */
function answerWith(answer: string): (turn: Turn) => Promise<void> {
  return async (turn) => {
    const draft = draftOf(turn.call);
    turn.say(answer, { cache: true });
    if (draft) await askNext(turn, draft);
  };
}

const questions = Object.entries(QUESTIONS).map(([name, { answer, ...triggers }]): [string, RouteConfig] => [
  name,
  { ...triggers, run: answerWith(answer) },
]);

/** The local chat model is tiny and calls no tools, so routes handle most turns and the model gets only the rest. */
export const restaurantLine = defineAgent({
  greeting: 'Hello, this is the Trunkline demo restaurant. I can book you a table, or answer a question.',
  instructions:
    'You answer the telephone at an Italian restaurant. Reply in one short sentence. If you do not know, say so, and offer to book a table.',
  // The model reads prompts slowly and the booking is in `call.state`, so the model sees only the last few turns.
  limits: { contextCharacters: 1000 },
  tools: { book },
  defaultRoute: 'chat',
  routes: {
    giveUp: {
      when: (text, call) => draftOf(call) !== undefined && GIVING_UP.test(text),
      run({ call, say }) {
        delete call.state.booking;
        say('All right, I have not booked anything. Is there anything else?', { cache: true });
      },
    },
    ...Object.fromEntries(questions),
    booking: {
      when: (text, call) => concernsBooking(text, call) || ASKING_FOR_A_TABLE.test(text),
      examples: [
        'I would like to book a table',
        'Do you have room for us tonight?',
        'Can we come for dinner on Friday?',
        'Have you got a table free?',
      ],
      run: takeBooking,
    },
    goodbye: {
      when: (text, call) => GOODBYE.test(text) || (!draftOf(call) && NOTHING_ELSE.test(text)),
      say: 'Thank you for calling. Goodbye.',
      hangUp: true,
    },
    hello: {
      phrases: ['hello', 'hi', 'hey', 'hi there', 'good morning', 'good afternoon', 'good evening'],
      run: answerWith('Hello.'),
    },
    thanks: {
      phrases: ['thanks', 'thank you', 'thank you very much', 'great thanks'],
      run: answerWith('You are welcome.'),
    },
    chat: {
      run(turn) {
        const draft = draftOf(turn.call);
        if (draft) return askAgain(turn, draft);
        if (turn.text.split(' ').length <= 3) return turn.say(WHAT_I_CAN_DO, { cache: true });
        return turn.askLlm();
      },
    },
  },
});
