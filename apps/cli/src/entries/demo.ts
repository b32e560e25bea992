import { restaurantLine } from '@trunkline/demo/agent';
import { defineConfig } from '@trunkline/sdk';

export default defineConfig({ agents: { default: restaurantLine } });
