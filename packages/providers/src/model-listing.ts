import type { Endpoint } from './transport/endpoint.ts';
import { requestServiceJson } from './transport/http.ts';

/** What a vendor's own list says of a model that a config names. */
export interface ModelListing {
  readonly model: string;
  readonly listed: boolean;
  /** As `YYYY-MM-DD`, if one has been announced. */
  readonly shutdownDate?: string | undefined;
}

interface ModelEntry {
  id: string;
  shutdown_date?: string | null;
  /** Only Groq sends this field. */
  active?: boolean;
  /** Only Anthropic sends these two fields. */
  lifecycle?: string;
  retires_at?: string | null;
}

/** Gemini puts `models/` before a name, Ollama `:latest` after it, and Anthropic lists an alias by its dated name. */
function isNamed({ id }: ModelEntry, model: string): boolean {
  return [id, id.replace(/^models\/|:latest$|-\d{8}$/, '')].includes(model);
}

/** Reads a `GET /models` in the shape that OpenAI and Anthropic share. An empty list says nothing of any model. */
export async function lookUpModels(
  endpoint: Endpoint,
  url: URL,
  models: readonly string[],
  signal: AbortSignal,
): Promise<ModelListing[]> {
  const { data = [] } = await requestServiceJson<{ data?: ModelEntry[] }>(endpoint, { url, signal });
  if (data.length === 0) return [];
  return models.map((model) => {
    const entry = data.find(({ id }) => id === model) ?? data.find((one) => isNamed(one, model));
    const listed = entry !== undefined && entry.active !== false && entry.lifecycle !== 'retired';
    return { model, listed, shutdownDate: (entry?.shutdown_date ?? entry?.retires_at)?.slice(0, 10) };
  });
}
