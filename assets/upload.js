// Sends files in chunks, which dcc.Upload cannot. tkdash/web/uploads.py is the other end.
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

  async function send(chosen) {
    const files = [...chosen];
    if (!files.length || sending) return;
    sending = new AbortController();
    const size = files.reduce((sum, file) => sum + file.size, 0);
    const title = files.length > 1 ? `${files.length} files` : files[0].name;
    let id;
    let sent = 0;
    const discard = () => id && fetch(`/uploads/${id}`, { method: "DELETE", keepalive: true });
    addEventListener("pagehide", discard);
    set("upload-name", { children: title });
    set("upload-share", { value: 0 });
    set("upload-progress", { hidden: false });
    try {
      const list = new URLSearchParams([["size", size], ...files.map((file) => ["name", file.name])]);
      ({ id } = await call("POST", "/uploads", list));
      for (const [number, file] of files.entries()) {
        for (let offset = 0; offset < file.size; offset += CHUNK_BYTES) {
          const chunk = file.slice(offset, offset + CHUNK_BYTES);
          await call("PUT", `/uploads/${id}/${number}?offset=${offset}`, chunk);
          sent += chunk.size;
          if (zone()) set("upload-share", { value: (100 * sent) / size });
        }
      }
      set("uploaded", { data: id });
    } catch (error) {
      if (error.name !== "AbortError") complain(`The upload of ${title} failed. ${error.message}`);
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
    const chooser = Object.assign(document.createElement("input"), { type: "file", multiple: true });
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
