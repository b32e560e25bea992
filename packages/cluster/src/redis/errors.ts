/** The replies of a server that refuses every command, or every write, for now. Redis 6 puts a script's in mid-message. */
const SERVER_REFUSES =
  /(?:^|: -?)(?:LOADING|READONLY|OOM|MISCONF|BUSY|MASTERDOWN|CLUSTERDOWN|NOREPLICAS|NOAUTH|WRONGPASS) /;
/** What our own code throws, as when a stored value is not JSON. */
const OWN_ERRORS = ['SyntaxError', 'TypeError', 'RangeError'];

/** Whether the next command would fail too. ioredis reports a fault of the connection as anything but a reply. */
export function isOutage(error: unknown): boolean {
  const { name, message } = Object(error);
  return name === 'ReplyError' ? SERVER_REFUSES.test(message) : !OWN_ERRORS.includes(name);
}
