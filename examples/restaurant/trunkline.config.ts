import { defineConfig } from 'trunkline';
import { book, freeTimes } from './diary.ts';

export default defineConfig({
  gateways: { browser: {} },
  agents: {
    default: {
      greeting: 'Good evening. Would you like to book a table?',
      instructions: `You take bookings for a restaurant, by telephone. It is {{now}}.
Find out the day, the size of the party and a name. Offer only times that are free.
Read the booking back, and book it once the caller agrees. Reply in one or two short sentences.`,
      stt: { provider: 'deepgram' },
      llm: { provider: 'openai', model: 'gpt-6-luna' },
      tts: { provider: 'aura' },
      routes: {
        hours: { pattern: /\b(when|what time) (do|are) you (open|close)\b/i, say: 'We open at six, and close at ten.' },
      },
      tools: { free_times: freeTimes, book, hang_up: { builtIn: 'hangUp' } },
    },
  },
});
