import { defineConfig } from 'trunkline';
import { restaurant } from './agent.ts';

export default defineConfig({
  gateways: { browser: {}, ...(process.env.TWILIO_AUTH_TOKEN && { twilio: {} }) },
  agents: { default: restaurant },
});
