// Tips: a region's value, or a word's meaning.
const tip = document.getElementById("tip");
let hovered = null; // a <title> is emptied while our tip shows its text, or both would appear

function showTip(text, x, y) {
  if (hovered) hovered.textContent = tip.textContent;
  hovered = null;
  tip.hidden = !text;
  if (!text) return;
  tip.textContent = text;
  const room = document.documentElement.clientWidth - tip.offsetWidth - 4;
  tip.style.left = `${Math.max(4, Math.min(x + 12, room))}px`;
  tip.style.top = `${y > tip.offsetHeight + 12 ? y - tip.offsetHeight - 8 : y + 28}px`;
}

function explain(event) {
  const term = event.target.closest(".term");
  if (term) {
    const box = term.getBoundingClientRect();
    return showTip(document.querySelector(term.hash).textContent, box.left - 12, box.top);
  }
  showTip();
  const title = event.target.closest(".region")?.querySelector("title");
  if (!title) return;
  showTip(title.textContent, event.clientX, event.clientY);
  hovered = title;
  title.textContent = "";
}
for (const kind of ["pointermove", "pointerdown", "focusin"]) addEventListener(kind, explain);
addEventListener("keydown", (event) => event.key === "Escape" && showTip());
addEventListener("wheel", () => showTip(), { passive: true });
addEventListener("pointercancel", () => showTip());

// Menus: each view but the first is stored compressed, and unpacked when it is chosen.
async function unpack(text) {
  const bytes = Uint8Array.from(atob(text), (letter) => letter.charCodeAt(0));
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
  return new Response(stream).text();
}

const choices = [...document.querySelectorAll(".choice")];
for (const choice of choices) {
  const menu = choice.querySelector("select"), view = choice.querySelector(".blocks");
  const first = view.innerHTML, packed = choice.querySelectorAll("template");
  choice.show = async (index) => {
    menu.selectedIndex = index;
    const html = index ? await unpack(packed[index - 1].dataset.packed) : first;
    if (menu.selectedIndex === index) view.innerHTML = html;
  };
  menu.addEventListener("change", async () => {
    const top = menu.getBoundingClientRect().top, index = menu.selectedIndex;
    const group = choices.filter((other) => other.dataset.group === choice.dataset.group);
    await Promise.all(group.map((other) => other.show(index)));
    scrollBy(0, menu.getBoundingClientRect().top - top); // a view further up may change its height
  });
}

// Copying and saving. Each action is given the figure, table or text that its button is in.
function save(holder, ending, content) {
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob([content]));
  link.download = `${holder.dataset.file}.${ending}`;
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60000);
}

async function copy(contents) {
  await navigator.clipboard.write([new ClipboardItem(contents)]);
  return "Copied";
}

const blob = (text, type) => new Blob([text], { type });
const copyText = (html, plain) =>
  copy({ "text/html": blob(html, "text/html"), "text/plain": blob(plain, "text/plain") });

function svgOf(figure) {
  const svg = figure.querySelector("svg").cloneNode(true);
  if ("credited" in figure.dataset) {
    const terms = document.createElementNS(svg.namespaceURI, "metadata");
    terms.textContent = document.getElementById("terms").textContent;
    svg.prepend(terms);
  }
  return new XMLSerializer().serializeToString(svg);
}

async function pngOf(figure) {
  const image = new Image(), canvas = document.createElement("canvas");
  image.src = `data:image/svg+xml,${encodeURIComponent(svgOf(figure))}`;
  await image.decode();
  const zoom = 300 / 96; // dots an inch, over those of a screen
  canvas.width = Math.round(image.width * zoom);
  canvas.height = Math.round(image.height * zoom);
  canvas.getContext("2d").drawImage(image, 0, 0, canvas.width, canvas.height);
  return new Promise((done) => canvas.toBlob(done));
}

// A spreadsheet would run a name that starts like a formula, so it gets a leading quote.
const asText = (text) => (/^[=+\-@]/.test(text) ? `'${text}` : text);

function delimited(holder, separator) {
  const { rows, caption } = holder.querySelector("table");
  const quoted = (text) => (text.includes(separator) || text.includes('"') ? `"${text.replaceAll('"', '""')}"` : text);
  return [...rows].map((row, index) => {
    const cells = [...row.cells].map((cell) => cell.textContent.trim().replace(/\s+/g, " "));
    if (caption) cells.push(index ? caption.textContent : "Note");
    return `${cells.map(asText).map(quoted).join(separator)}\r\n`;
  }).join("");
}

const actions = {
  saveSvg: (figure) => save(figure, "svg", svgOf(figure)),
  savePng: async (figure) => save(figure, "png", await pngOf(figure)),
  copyFigure: (figure) => copy({ "image/png": pngOf(figure) }),
  saveCsv: (holder) => save(holder, "csv", `\ufeff${delimited(holder, ",")}`),
  copyTable(holder) {
    const table = holder.querySelector("table").cloneNode(true);
    for (const cell of table.querySelectorAll("th, td")) cell.textContent = asText(cell.textContent.trim());
    return copyText(table.outerHTML, delimited(holder, "\t"));
  },
  copyMethods(holder) {
    const text = holder.querySelector(".text");
    return copyText(text.innerHTML, text.innerText);
  },
  saveMarkdown: (holder) => save(holder, "md", holder.dataset.markdown),
  saveBibtex: (holder) => save(holder, "bib", holder.dataset.bibtex),
};

addEventListener("click", async (event) => {
  if (event.target.closest(".term")) return event.preventDefault(); // its tip is already showing
  const button = event.target.closest("[data-action]");
  if (!button) return;
  const text = (button.dataset.text ??= button.textContent);
  clearTimeout(button.timer);
  button.textContent = text;
  try {
    button.textContent = (await actions[button.dataset.action](button.closest("[data-file]"))) ?? text;
  } catch {
    button.textContent = "The browser refused; save the file instead";
  }
  button.timer = setTimeout(() => (button.textContent = text), 4000);
});

// Paper cannot be clicked, so everything that is folded opens for printing.
let folded = [];
addEventListener("beforeprint", () => {
  folded = document.querySelectorAll("details:not([open])");
  for (const details of folded) details.open = true;
});
addEventListener("afterprint", () => {
  for (const details of folded) details.open = false;
});
