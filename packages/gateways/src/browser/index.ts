import type { Gateway } from '../gateway.ts';
import { type BrowserConfig, browserConfig } from './config.ts';
import { browserControl } from './control.ts';
import { browserMedia } from './media.ts';

export const browser = {
  config: browserConfig,
  control: browserControl,
  media: browserMedia,
} satisfies Gateway<BrowserConfig>;
