// What the other scripts share.

// The path under which a proxy serves the catalog; empty at the top of a host.
export const root = new URL("..", import.meta.url).pathname.slice(0, -1);

export async function parsePage(response) {
  return new DOMParser().parseFromString(await response.text(), "text/html");
}
