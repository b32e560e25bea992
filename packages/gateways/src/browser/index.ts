import type { WebhookGateway } from '../gateway.ts';
import { type BrowserConfig, browserConfig } from './config.ts';
import { browserControl } from './control.ts';
import { browserMedia } from './media.ts';

export const browser = {
  kind: 'webhook',
  config: browserConfig,
  variables: [],
  control: browserControl,
  media: browserMedia,
} satisfies WebhookGateway<BrowserConfig>;
