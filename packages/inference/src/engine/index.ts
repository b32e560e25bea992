export { InferenceServer } from './server.ts';
