import type { Usage } from '@trunkline/core';
import type { Prices, RecordsConfig } from './config.ts';
import type { CallRecord, Cost } from './record.ts';

const RATES: Record<Usage['unit'] | 'callSeconds', [price: keyof Prices, per: number]> = {
  callSeconds: ['callPerMinute', 60],
  seconds: ['audioPerMinute', 60],
  characters: ['perMillionCharacters', 1e6],
  inputTokens: ['perMillionInputTokens', 1e6],
  outputTokens: ['perMillionOutputTokens', 1e6],
  audioInputTokens: ['perMillionAudioInputTokens', 1e6],
  audioOutputTokens: ['perMillionAudioOutputTokens', 1e6],
  cachedInputTokens: ['perMillionCachedInputTokens', 1e6],
};

type Quantity = Pick<Usage, 'provider' | 'amount'> & { readonly unit: keyof typeof RATES };

const round = (money: number): number => Number(money.toFixed(8));

/** Undefined when the provider has no price for the unit. */
export function priceOf({ provider, unit, amount }: Quantity, prices: RecordsConfig['prices']): number | undefined {
  const [name, per] = RATES[unit];
  const price = prices[provider]?.[name];
  return price === undefined ? undefined : (amount * price) / per;
}

/** Undefined when no price is set at all. */
export function costOf(record: CallRecord, prices: RecordsConfig['prices']): Cost | undefined {
  if (Object.keys(prices).length === 0) return undefined;
  const line = { provider: record.gateway, unit: 'callSeconds', amount: record.durationMs / 1_000 } as const;
  const items: Cost['items'][number][] = [];
  const unpriced: Cost['unpriced'][number][] = [];
  for (const { provider, unit, amount } of [line, ...record.usage]) {
    const price = priceOf({ provider, unit, amount }, prices);
    if (price === undefined) unpriced.push({ provider, unit });
    else items.push({ provider, unit, cost: round(price) });
  }
  return { total: round(items.reduce((sum, { cost }) => sum + cost, 0)), items, unpriced };
}
