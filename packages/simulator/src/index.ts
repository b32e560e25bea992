export { Caller, describeEnding, type HeardReply, ifHeard, NotHeard } from './caller/caller.ts';
export { CallerAudio } from './caller/caller-audio.ts';
export type { CallerEnding, Dialer } from './caller/line.ts';
export { withLineFaults } from './caller/line-faults.ts';
export { atLevel, roomNoise } from './caller/noise.ts';
export { isSound } from './caller/playout-buffer.ts';
export { syntheticSpeech } from './caller/synthetic-speech.ts';
export { type Callee, startSimulatedCarrier } from './gateways/carrier.ts';
export {
  dialTwilio,
  GATEWAY_NAMES,
  type GatewayName,
  gatewayDialer,
  simulatedGateways,
  twilioDialer,
} from './gateways/catalogue.ts';
export { type Capacity, faultsOf, findCapacity, type Level, lossesIn } from './load/capacity.ts';
export { htmlReport } from './load/html-report.ts';
export { type CallerScript, LoadCaller } from './load/load-caller.ts';
export { LoadStats } from './load/load-stats.ts';
export { percentiles } from './load/percentiles.ts';
export { Load, type LoadOptions, type Progress, rampMsFor, runLoad } from './load/run.ts';
export { ServerMeter, type ServerProcesses } from './load/server-meter.ts';
export * from './load/standard-call.ts';
export {
  describeCapacity,
  describeLevel,
  describeLoad,
  describeProgress,
  recommendedCallsPerWorker,
} from './load/text-report.ts';
export * from './providers/index.ts';
export { audioSocketDialer } from './sip/audiosocket-line.ts';
export { dialSip, sipDialer } from './sip/sip-line.ts';
