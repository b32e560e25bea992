import type { Directory } from '@trunkline/cluster';
import type { Logger } from 'pino';
import type { Admission } from './calls/admission.ts';
import type { CallTable } from './calls/call-table.ts';
import type { EndHooks } from './calls/end-hooks.ts';
import type { Mover } from './calls/mover.ts';
import type { Placement } from './calls/placement.ts';
import type { GatewayListeners } from './ingress/listeners.ts';
import type { Fleet } from './workers/fleet.ts';

interface CoreParts {
  readonly admission: Admission;
  readonly calls: CallTable;
  readonly directory: Directory;
  readonly endHooks: EndHooks;
  readonly fleet: Fleet;
  readonly listeners: GatewayListeners;
  readonly log: Logger;
  readonly mover: Mover;
  readonly placement: Placement;
  readonly publicUrl: string;
}

/** The parts that a feature, such as ingress or restarts, depends on. No part depends on a feature. */
export type Uses<Names extends keyof CoreParts> = Pick<CoreParts, Names>;
