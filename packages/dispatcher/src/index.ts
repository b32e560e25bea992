export type { ActivityView } from './admin/activity.ts';
export type { NodeView, WorkerView } from './admin/cluster.ts';
export type { LiveCallView } from './admin/live-calls.ts';
export { type Deployer, type Generation, restartRefusal } from './generation.ts';
export { listen } from './http/listen.ts';
export { Node } from './node.ts';
export type { RestartResult } from './restart/restarts.ts';
export { serveAdmin, servePublic } from './serve.ts';
