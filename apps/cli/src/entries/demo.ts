import { defineConfig } from '@trunkline/sdk';

export default defineConfig({
  agents: {
    default: {
      instructions: 'You are a friendly assistant on a phone call. Answer in one or two short sentences.',
      greeting: 'Hello, this is the Trunkline demo. What would you like to talk about?',
    },
  },
});
