import type { Role } from '@trunkline/core';
import { type ConfigOf, type ModelListing, modelListings } from '@trunkline/providers';
import type { Finding } from './finding.ts';

const TIMEOUT_MS = 8000;

function describe({ model, listed, shutdownDate }: ModelListing): string[] {
  if (!listed) return [`its vendor does not list the model ${model}`];
  if (!shutdownDate) return [];
  const past = shutdownDate < new Date().toISOString().slice(0, 10);
  return [`the model ${model} ${past ? 'was due to shut down' : 'shuts down'} on ${shutdownDate}`];
}

/**
 * Reports each model that is gone or going. One that still answers is only a warning, since a vendor may serve an old
 * name with another model. A list that cannot be read is not reported, as some keys and servers have none.
 */
export async function checkModelList<R extends Role>(
  stage: R,
  config: ConfigOf[R],
  probed: Promise<Finding>,
): Promise<Finding[]> {
  // A server of the operator's own may ignore the name, and list its model's file.
  if ('local' in config && config.local) return [];
  const listings = await modelListings(stage, config, AbortSignal.timeout(TIMEOUT_MS)).catch(() => []);
  const { status, subject } = await probed;
  return listings.flatMap((listing) =>
    describe(listing).map((detail) => ({
      status: status === 'problem' && !listing.listed ? 'problem' : 'warning',
      subject: `${subject} ${listing.model}`,
      detail,
      fix: "Name a current model. The vendor's page on deprecations gives its successor.",
    })),
  );
}
