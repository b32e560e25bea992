import type { NodeView, WorkerView } from '@trunkline/dispatcher';
import type { NodeStatus } from '@trunkline/store';
import { Command } from 'commander';
import { askServer, findServer, type ServerOptions, withServerOptions } from '../admin-client.ts';
import { table } from '../table.ts';

function render(node: NodeView, workers: WorkerView[], nodes: NodeStatus[]): string {
  const state = node.draining ? 'draining' : node.restarting ? 'restarting' : node.ready ? 'ready' : 'starting';
  const summary = [
    `Node ${node.id} is ${state}: ${node.calls} of ${node.seats} seats in use.`,
    ...(node.redisUp ? [] : ['Redis is away. Calls go on.']),
    ...node.disabledProviders.map((name) => `Provider ${name} is switched off.`),
  ];
  const workerRows = [...workers, ...node.spares].map((worker) => [
    worker.id,
    worker.pid,
    worker.state,
    worker.calls,
    Math.round(worker.loopLagMs),
    Math.round(worker.memoryBytes / 2 ** 20),
  ]);
  const nodeRows = nodes.map((peer) => [peer.id, peer.draining ? 'draining' : 'ready', peer.calls, peer.freeSeats]);
  return [
    summary.join('\n'),
    table(['WORKER', 'PID', 'STATE', 'CALLS', 'LAG MS', 'MEMORY MB'], workerRows),
    ...(nodes.length > 1 ? [table(['NODE', 'STATE', 'CALLS', 'FREE SEATS'], nodeRows)] : []),
  ].join('\n\n');
}

export const statusCommand = withServerOptions(new Command('status'))
  .description("Show the running server's workers and calls, and its cluster's nodes.")
  .option('--json', 'print JSON')
  .addHelpText('after', '\nExample:\n  trunkline status --json')
  .action(async (options: ServerOptions & { json?: boolean }) => {
    const server = await findServer(options);
    const [node, workers, nodes] = await Promise.all([
      askServer<NodeView>(server, 'GET', '/node'),
      askServer<WorkerView[]>(server, 'GET', '/workers'),
      askServer<NodeStatus[]>(server, 'GET', '/nodes'),
    ]);
    console.log(options.json ? JSON.stringify({ node, workers, nodes }) : render(node, workers, nodes));
  });
