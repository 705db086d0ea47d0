// Sends a file in chunks, which dcc.Upload cannot. tkdash/web/uploads.py is the other end.
(() => {
  const CHUNK_BYTES = 8 * 2 ** 20;
  const set = (id, properties) => dash_clientside.set_props(id, properties);
  const complain = (message) => set("problem", { children: message, is_open: true });
  const zone = () => document.getElementById("drop-zone");
  let sending = null;

  async function call(method, address, body) {
    const response = await fetch(address, { method, body, signal: sending.signal });
    const answer = await response.json();
    if (!response.ok) throw new Error(answer.error);
    return answer;
  }

  async function send([file, ...others]) {
    if (!file || sending) return;
    if (others.length) return complain("Drop one file at a time.");
    sending = new AbortController();
    let id;
    const discard = () => id && fetch(`/uploads/${id}`, { method: "DELETE", keepalive: true });
    addEventListener("pagehide", discard);
    set("upload-name", { children: file.name });
    set("upload-share", { value: 0 });
    set("upload-progress", { hidden: false });
    try {
      const query = new URLSearchParams({ name: file.name, size: file.size });
      ({ id } = await call("POST", `/uploads?${query}`));
      for (let offset = 0; offset < file.size; offset += CHUNK_BYTES) {
        await call("PUT", `/uploads/${id}?offset=${offset}`, file.slice(offset, offset + CHUNK_BYTES));
        if (zone()) set("upload-share", { value: (100 * (offset + CHUNK_BYTES)) / file.size });
      }
      set("uploaded", { data: { id, name: file.name } });
    } catch (error) {
      if (error.name !== "AbortError") complain(`${file.name} was not uploaded. ${error.message}`);
      discard();
    } finally {
      removeEventListener("pagehide", discard);
      if (zone()) set("upload-progress", { hidden: true });
      sending = null;
    }
  }

  document.addEventListener("click", (event) => {
    if (event.target.closest("#upload-cancel")) sending?.abort();
    if (!event.target.closest("#drop-zone")) return;
    const chooser = Object.assign(document.createElement("input"), { type: "file" });
    chooser.onchange = () => send(chooser.files);
    chooser.click();
  });

  for (const type of ["dragover", "dragleave", "drop"]) {
    document.addEventListener(type, (event) => {
      if (!zone()) return;
      event.preventDefault();
      zone().classList.toggle("ready", type === "dragover");
      if (type === "drop") send(event.dataTransfer.files);
    });
  }
})();
