/**
 * The error codes of a server that refuses every command, or every write, for now. Redis 6 puts the code of an error in
 * a script in the middle of the message.
 */
const SERVER_REFUSES =
  /(?:^|: -?)(?:LOADING|READONLY|OOM|MISCONF|BUSY|MASTERDOWN|CLUSTERDOWN|NOREPLICAS|NOAUTH|WRONGPASS) /;
/** The errors that this code itself throws, as when a stored value is not JSON. */
const OWN_ERRORS = ['SyntaxError', 'TypeError', 'RangeError'];

/** Whether the next command would fail too. In ioredis, a connection fault is any error but a `ReplyError`. */
export function isOutage(error: unknown): boolean {
  const { name, message } = Object(error);
  return name === 'ReplyError' ? SERVER_REFUSES.test(message) : !OWN_ERRORS.includes(name);
}
