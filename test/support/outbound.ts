import { startSimulatedCarrier } from '@trunkline/simulator';
import { startRig } from './rig.ts';
import { until } from './until.ts';

export const OUR_NUMBER = '+12025550199';

/** A server that may dial +1415 through a simulated Twilio. */
export async function startDialling(own, { callee, script, code, config = {} } = {}) {
  const carrier = own(await startSimulatedCarrier({ callee }));
  const outbound = { allow: ['+1415*'], from: OUR_NUMBER };
  const whole = { gateways: { twilio: carrier.gateways.twilio }, outbound, ...config };
  const rig = await startRig(own, { script, code, config: whole });

  /** Whoever picked up the latest call to `number`, once they are connected. */
  async function pickedUp(number) {
    const caller = await until(() => carrier.calls.findLast(({ to }) => to === number).caller);
    await caller.answered;
    return caller;
  }

  async function post(path, body) {
    const response = await rig.cluster.request('POST', path, body);
    return { status: response.status, ...(await response.json()) };
  }

  return { ...rig, carrier, config: whole, pickedUp, post };
}
