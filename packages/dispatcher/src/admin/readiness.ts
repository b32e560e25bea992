import type { RecordsHealth } from '@trunkline/records';
import type { Node } from '../node.ts';

export interface RecordsHealthSource {
  readonly health: RecordsHealth;
}

/** Why the node could not serve a new call or keep its record, if it could not. */
export function unreadyReason(node: Node, { health }: RecordsHealthSource): string | undefined {
  return node.unreadyReason ?? health.problems[0]?.detail;
}
