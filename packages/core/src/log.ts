type LogMethod = (fields: object, message: string) => void;

/** The part of a pino logger that this package uses. */
export interface Log {
  readonly info: LogMethod;
  readonly warn: LogMethod;
  readonly error: LogMethod;
}
