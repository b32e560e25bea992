import { useEffect, useRef, useState } from 'preact/hooks';
import { type ApiError, requestJson } from './api.ts';

export interface Resource<Value> {
  /** The last answer is kept while the next request is pending, and if that request fails. */
  value?: Value | undefined;
  error?: ApiError | undefined;
  refresh(): void;
}

/** Reads `path`, and again `everyMs` after each answer while the tab is in view. One request at a time. */
export function useResource<Value>(path: string, everyMs?: number): Resource<Value> {
  const [state, setState] = useState<Omit<Resource<Value>, 'refresh'>>({});
  const refresh = useRef(() => {});

  useEffect(() => {
    let stopped = false;
    let loading = false;
    let stale = false;
    let timer: number | undefined;

    async function load(): Promise<void> {
      stale = loading;
      if (loading) return;
      loading = true;
      clearTimeout(timer);
      const result = await requestJson<Value>(path).then(
        (value) => ({ value, error: undefined }),
        (error: ApiError) => ({ error }),
      );
      loading = false;
      if (stopped) return;
      setState((old) => ({ ...old, ...result }));
      if (stale) void load();
      else if (everyMs) timer = window.setTimeout(loadIfVisible, everyMs);
    }
    const loadIfVisible = () => document.hidden || load();

    refresh.current = load;
    document.addEventListener('visibilitychange', loadIfVisible);
    void load();
    return () => {
      stopped = true;
      clearTimeout(timer);
      document.removeEventListener('visibilitychange', loadIfVisible);
    };
  }, [path, everyMs]);

  return { ...state, refresh: () => refresh.current() };
}

export interface Action<Result> {
  run(): Promise<void>;
  running: boolean;
  result?: Result | undefined;
  error?: Error | undefined;
}

/** Runs an action that the operator asked for, and tracks its outcome. */
export function useAction<Result>(action: () => Promise<Result>): Action<Result> {
  const [state, setState] = useState<Omit<Action<Result>, 'run'>>({ running: false });

  async function run(): Promise<void> {
    setState({ running: true });
    try {
      setState({ running: false, result: await action() });
    } catch (error) {
      setState({ running: false, error: error as Error });
    }
  }

  return { ...state, run };
}
