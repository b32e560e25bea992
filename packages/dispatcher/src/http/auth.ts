import { createHash, timingSafeEqual } from 'node:crypto';

function digest(text: string): Buffer {
  return createHash('sha256').update(text).digest();
}

export function bearsToken(authorization: string | undefined, token: string): boolean {
  return timingSafeEqual(digest(authorization?.replace(/^bearer +/i, 'Bearer ') ?? ''), digest(`Bearer ${token}`));
}
