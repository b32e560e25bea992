import { useEffect, useLayoutEffect, useRef, useState } from 'preact/hooks';
import { Icon } from '../../shared/icon.tsx';

const TYPING_PAUSE_MS = 200;
const MAX_LENGTH = 200;

/** Searches are kept outside the views, so that a search is still there after a look at one of its results. */
const lastSearches = new Map<string, string>();

export function useSearch(list: string): [string, (search: string) => void] {
  const [search, setSearch] = useState(lastSearches.get(list) ?? '');
  lastSearches.set(list, search);
  return [search, setSearch];
}

export function SearchBox({ search, onSearch }: { search: string; onSearch(search: string): void }) {
  const input = useRef<HTMLInputElement>(null);
  const [typed, setTyped] = useState(search);

  useEffect(() => {
    const timer = setTimeout(() => onSearch(typed.trim()), TYPING_PAUSE_MS);
    return () => clearTimeout(timer);
  }, [typed]);

  useLayoutEffect(() => {
    const onKey = (event: KeyboardEvent) => {
      if (event.key !== '/' || event.target === input.current) return;
      event.preventDefault();
      input.current?.focus();
      input.current?.select();
    };
    addEventListener('keydown', onKey);
    return () => removeEventListener('keydown', onKey);
  }, []);

  return (
    <label class="search">
      <Icon name="search" />
      <input
        ref={input}
        type="search"
        aria-label="Search"
        aria-keyshortcuts="/"
        placeholder="Number, agent or words"
        maxLength={MAX_LENGTH}
        value={typed}
        onInput={(event) => setTyped(event.currentTarget.value)}
      />
    </label>
  );
}
