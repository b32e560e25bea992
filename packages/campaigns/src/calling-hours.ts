import { DateTime } from 'luxon';
import { type CampaignPlan, WEEKDAYS } from './campaign.ts';

/** Compares the hours with the wall clock in `zone`, so daylight saving needs no special care. */
export function mayCall(hours: CampaignPlan['hours'], zone: string, now: number): boolean {
  if (hours === 'any') return true;
  const local = DateTime.fromMillis(now, { zone, locale: 'en-US' });
  const day = WEEKDAYS[local.weekday - 1];
  const time = local.toFormat('HH:mm');
  return day !== undefined && hours.days.includes(day) && hours.from <= time && time < hours.to;
}
