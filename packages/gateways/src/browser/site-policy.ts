import type { IncomingHttpHeaders } from 'node:http';
import { isProxied } from '../allow-list.ts';
import type { NodeContext } from '../gateway.ts';
import type { BrowserConfig } from './config.ts';

const LOOPBACK_HOST = /^(localhost|127(\.\d{1,3}){3}|\[::1\])(:\d+)?$/i;

/** Decides which pages may call. Any site can make its visitor's browser send a request, with the visitor's cookies. */
export class SitePolicy {
  readonly #origins: Set<string>;
  readonly #needsNoToken: boolean;

  constructor({ origins, secret }: BrowserConfig, { publicUrl }: NodeContext) {
    this.#origins = new Set([publicUrl, ...origins].map((url) => new URL(url).origin));
    this.#needsNoToken = secret === undefined;
  }

  /** Returns the reason to refuse the request, or undefined if the request may call. */
  validate(headers: IncomingHttpHeaders): string | undefined {
    // DNS rebinding passes the origin check, and a tunnel brings strangers to a loopback port.
    if (this.#needsNoToken && (!isLoopback(headers.host) || isProxied(headers))) {
      return 'Without gateways.browser.secret, only this machine can call, through localhost.';
    }
    if (headers.origin === undefined || this.allowsOrigin(headers)) return undefined;
    return "This page's origin is neither publicUrl nor in gateways.browser.origins.";
  }

  allowsOrigin({ origin, host }: IncomingHttpHeaders): boolean {
    return origin !== undefined && (this.#origins.has(origin) || (isLoopback(host) && origin === `http://${host}`));
  }
}

export function isLoopback(host = ''): boolean {
  return LOOPBACK_HOST.test(host);
}
