import { defineConfig } from '@trunkline/sdk';
import { restaurantLine } from '../demo/agent.ts';

export default defineConfig({ agents: { default: restaurantLine } });
