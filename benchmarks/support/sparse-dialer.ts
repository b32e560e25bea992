import type { Dialer } from '@trunkline/simulator';

/** A line that sends only the frames that `sends` chooses, by their number from 0. */
export function sparseDialer(dialer: Dialer, sends: (frame: number) => boolean): Dialer {
  return (handset) => {
    const line = dialer(handset);
    const send = line.send.bind(line);
    let frames = 0;
    return Object.assign(line, { send: (frame) => sends(frames++) && send(frame) });
  };
}
