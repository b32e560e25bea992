type LogMethod = (fields: object, message: string) => void;

/** The part of a pino logger that the packages use. */
export interface Log {
  readonly info: LogMethod;
  readonly warn: LogMethod;
  readonly error: LogMethod;
}
