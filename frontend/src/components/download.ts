import { request } from "../api/http";

export function download(filename: string, content: BlobPart, type = "application/octet-stream") {
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob([content], { type }));
  link.download = filename;
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}

/** A plain link cannot carry the token, so the file is fetched first. */
export async function downloadFrom(path: string, filename: string, init?: RequestInit) {
  const response = await request(path, init);
  download(filename, await response.blob());
}
