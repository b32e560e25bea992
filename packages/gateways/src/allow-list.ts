import type { IncomingHttpHeaders } from 'node:http';
import { BlockList, isIPv6 } from 'node:net';
import { z } from 'zod';

export const allowConfig = z
  .array(
    z.union([z.ipv4(), z.ipv6(), z.cidrv4(), z.cidrv6()], 'expected an IP address, or a range such as 10.0.0.0/24'),
  )
  .default([]);

const familyOf = (address: string) => (isIPv6(address) ? 'ipv6' : 'ipv4');

/** `ranges` are addresses, each with or without a prefix length. */
export function allowList(ranges: readonly string[]): (address: string) => boolean {
  const list = new BlockList();
  for (const range of ranges) {
    const [address = '', bits] = range.split('/');
    if (bits === undefined) list.addAddress(address, familyOf(address));
    else list.addSubnet(address, Number(bits), familyOf(address));
  }
  return (address) => list.check(address, familyOf(address));
}

export const LOOPBACK = ['127.0.0.0/8', '::1'];

/** Whether only this machine can reach a port on `host`. */
export function listensOnLoopback(host: string): boolean {
  return host === 'localhost' || allowList(LOOPBACK)(host);
}

const PROXY_HEADERS = ['forwarded', 'x-forwarded-for', 'x-forwarded-host', 'x-forwarded-proto', 'x-real-ip', 'via'];

/** Whether a request shows signs of a proxy or tunnel, whose own address says nothing of who sent it. */
export function isProxied(headers: IncomingHttpHeaders): boolean {
  return PROXY_HEADERS.some((name) => name in headers);
}
