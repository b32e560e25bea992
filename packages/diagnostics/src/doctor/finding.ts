export interface Finding {
  /** With a `problem`, calls would fail or their records could not be stored. */
  readonly status: 'ok' | 'warning' | 'problem';
  readonly subject: string;
  readonly detail: string;
  readonly fix?: string;
}
