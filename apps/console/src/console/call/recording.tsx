import { useEffect, useState } from 'preact/hooks';
import { request } from '../api.ts';
import { Card } from '../parts.tsx';

/** Shows nothing for a call with no recording. An `audio` element cannot send the token, so the file is fetched. */
export function Recording({ path }: { path: string }) {
  const [url, setUrl] = useState<string>();
  useEffect(() => {
    const download = new AbortController();
    let objectUrl = '';
    request(`${path}/recording`, { signal: download.signal })
      .then((response) => response.blob())
      .then((file) => {
        objectUrl = URL.createObjectURL(file);
        setUrl(objectUrl);
      })
      .catch(() => {});
    return () => {
      download.abort();
      URL.revokeObjectURL(objectUrl);
    };
  }, [path]);

  if (!url) return null;
  return (
    <Card title="Recording">
      {/* biome-ignore lint/a11y/useMediaCaption: the transcript stands beside it */}
      <audio class="recording" controls src={url} aria-label="Recording of the call" />
    </Card>
  );
}
