// The case page: choosing a document, zooming and panning it, and the verdict's checks.
const viewer = document.querySelector(".viewer");
const sheets = [...viewer.querySelectorAll(".sheet")];
const tabs = [...viewer.querySelectorAll("[role=tab]")];
const whole = sheets.map((sheet) => sheet.getAttribute("viewBox"));
const located = [...document.querySelectorAll(".finding[data-box]")];
let shown = 0;
let visited = -1;

function show(number) {
  if (!sheets[number]) return;
  shown = number;
  sheets.forEach((sheet, index) => sheet.classList.toggle("shown", index === number));
  tabs.forEach((tab, index) => tab.setAttribute("aria-selected", index === number));
  // Pictures load when they are first shown, so that the audit trail says what was seen.
  const image = sheets[number].querySelector("image");
  if (!image.hasAttribute("href")) image.setAttribute("href", image.dataset.source);
}

function look(x, y, width, height) {
  sheets[shown]?.setAttribute("viewBox", `${x} ${y} ${width} ${height}`);
}

function zoom(factor, point) {
  if (!sheets[shown]) return;
  const { x, y, width, height } = sheets[shown].viewBox.baseVal;
  const full = Number(whole[shown].split(" ")[2]);
  const scale = Math.min(Math.max(factor, full / 60 / width), (full * 1.5) / width);
  const centre = point ?? { x: x + width / 2, y: y + height / 2 };
  look(centre.x - (centre.x - x) * scale, centre.y - (centre.y - y) * scale, width * scale, height * scale);
}

function focusOn(element) {
  show(Number(element.dataset.document));
  if (!element.dataset.box) return;
  const [left, top, right, bottom] = element.dataset.box.split(" ").map(Number);
  const margin = 4 * Math.min(bottom - top, right - left);
  look(left - margin, top - margin, right - left + 2 * margin, bottom - top + 2 * margin);
}

const onPage = (event) =>
  new DOMPoint(event.clientX, event.clientY).matrixTransform(sheets[shown].getScreenCTM().inverse());

for (const sheet of sheets) {
  let grabbed = null;
  sheet.addEventListener("wheel", (event) => {
    event.preventDefault();
    zoom(Math.exp(Math.max(-150, Math.min(150, event.deltaY)) / 400), onPage(event));
  });
  sheet.addEventListener("dblclick", (event) => zoom(0.4, onPage(event)));
  sheet.addEventListener("pointerdown", (event) => {
    grabbed = onPage(event);
    sheet.setPointerCapture(event.pointerId);
  });
  sheet.addEventListener("lostpointercapture", () => (grabbed = null));
  sheet.addEventListener("pointermove", (event) => {
    if (!grabbed) return;
    const { x, y, width, height } = sheet.viewBox.baseVal;
    const now = onPage(event);
    look(x + grabbed.x - now.x, y + grabbed.y - now.y, width, height);
  });
}

const buttons = {
  "zoom-in": () => zoom(0.7),
  "zoom-out": () => zoom(1 / 0.7),
  fit: () => sheets[shown]?.setAttribute("viewBox", whole[shown]),
  boxes: (button) => button.setAttribute("aria-pressed", !viewer.classList.toggle("bare")),
  "next-finding": () => located.length && focusOn(located[++visited % located.length]),
};

document.addEventListener("click", ({ target }) => {
  const button = target.closest("button");
  buttons[button?.id]?.(button);
  const pointer = target.closest("[data-document]");
  if (pointer) focusOn(pointer);
});

document.addEventListener("keydown", (event) => {
  if (isTyping(event.target) || event.ctrlKey || event.metaKey || event.altKey) return;
  const step = { ArrowRight: 1, ArrowLeft: sheets.length - 1 }[event.key];
  if (step) show((shown + step) % sheets.length);
  if (event.key.toLowerCase() === "x") document.querySelector(`[data-documents~="${shown}"]`)?.click();
});

const verdict = document.querySelector("#verdict");
verdict?.addEventListener("submit", (event) => {
  if (event.submitter.value !== "forged" || verdict.querySelector("[name=reason]:checked")) return;
  event.preventDefault();
  const first = verdict.querySelector("[name=reason]");
  first.setCustomValidity(verdict.dataset.reasonNeeded);
  first.reportValidity();
});
for (const name of ["change", "click"]) {
  verdict?.addEventListener(name, () => verdict.querySelector("[name=reason]").setCustomValidity(""));
}

show(Number(viewer.dataset.first));
